#pragma once

#include <absl/container/btree_map.h>

#include <deque>
#include <thread>

#include "operate/metrics.h"
#include "operate/observed.h"

namespace kubestow::operate {

// A local copy of the cluster's objects, like client-go's informers. One thread for each kind keeps the copy
// current by list and watch. The class is thread-safe.
class InformerCache {
 public:
  // The creation, change or deletion of one object. A change of supply() is reported with an empty `kind`,
  // the source as `key`, and a null `now`.
  struct Update {
    kube::Affects affects;
    std::string_view kind;
    std::string key;
    ObservedPtr now;  // the new version; null if the object is deleted
  };
  using Listener = std::function<void(Update)>;
  using KindFilter = std::function<bool(const kube::ApiKind&)>;

  InformerCache(kube::ApiClient& client, Metrics& metrics, const std::vector<kube::ApiKind>& kinds,
                manifest::WorkloadKinds custom_kinds);

  // Why the cache cannot be trusted. The result is empty while every kind that is needed is current.
  [[nodiscard]] std::string why_stale() const;
  // Makes the cache stale until it has a list of this kind that was begun at or after `moment`.
  void list_again(std::string_view kind, Clock::time_point moment);
  // Replaces the only listener; an empty function removes it. The listener first gets an Update for every
  // pod, and then one for every change of any kind. It is called under the cache's lock, so it must not call
  // back into the cache.
  void set_listener(Listener listener);
  // Adds manifests from outside the cluster, such as Subnets from a file, which override the cluster's
  // objects of the same name. `text` replaces whatever `source` has supplied before.
  void supply(const std::string& source, std::string text);

  // Returns null if there is no such object, or the kind is not watched.
  [[nodiscard]] ObservedPtr find(std::string_view kind, const std::string& key) const;
  // The objects of a watched kind in one namespace, or in all namespaces if `ns` is empty.
  [[nodiscard]] std::vector<ObservedPtr> all(std::string_view kind, const std::string& ns = "") const;
  [[nodiscard]] std::vector<PodPtr> pods(const std::string& ns = "") const;
  [[nodiscard]] std::vector<std::string> keys(std::string_view kind) const;
  // Returns an empty Loader that knows the custom workload kinds.
  [[nodiscard]] manifest::Loader loader(
      manifest::Loader::Purpose purpose = manifest::Loader::Purpose::answers) const;
  // Gives the loader the cached objects of the wanted kinds (by default all), and then all supplied objects.
  // Pods are never included: see with_pods().
  void load_into(manifest::Loader& loader, const KindFilter& is_wanted = {}) const;
  // A snapshot of the cluster's NodeGroups and Subnets and of the supplied objects, without the rest.
  [[nodiscard]] Snapshot groups_and_subnets() const;
  // Finishes the loader's snapshot and adds a copy of every cached pod. The caller still has to pass the
  // result to workload::prepare() or workload::prepare_as_observed().
  [[nodiscard]] Snapshot with_pods(manifest::Loader& loader) const;

 private:
  using Objects = absl::btree_map<std::string, ObservedPtr>;
  // The cached objects of one kind, and the state of their list and watch.
  struct Store {
    kube::ApiKind kind;
    Objects objects;
    std::string trouble;       // why the objects are stale; empty if they are current
    Clock::time_point listed;  // when the latest list was begun
    bool must_list = false;    // set by list_again() until the Reflector begins that list
    std::stop_source round;    // interrupts the list or watch that is under way
  };
  class Reflector;

  // Returns null if the kind is not watched.
  [[nodiscard]] const Store* store_of(std::string_view kind) const;
  // Stores the object, or deletes it if `now` is null, and tells the listener of a change. `mutex_` must be
  // held.
  void put(Store& store, const std::string& key, ObservedPtr now);

  kube::ApiClient& client_;
  Metrics& metrics_;
  const manifest::WorkloadKinds custom_kinds_;
  const manifest::Trimmer trimmer_;
  mutable std::mutex mutex_;
  std::deque<Store> stores_;
  std::map<std::string, std::string> supplied_;  // manifest text by source
  Listener listener_;
  std::vector<std::jthread> reflectors_;
};

// Sets the named node's pod limit to zero, if the snapshot has that node. This is for a node with a pod that
// cannot be read: what that pod needs is unknown, so no other pod may be placed beside it.
void close_node(Snapshot& snapshot, const std::string& name);

}  // namespace kubestow::operate
