#pragma once

#include <absl/container/btree_map.h>

#include <deque>
#include <thread>

#include "operate/metrics.h"
#include "operate/observed.h"

namespace kubestow::operate {

// A copy of the cluster that a list and a watch per kind keep current. Any thread may use it.
class InformerCache {
 public:
  struct Update {
    kube::Affects affects;
    std::string_view kind;
    std::string key;
    ObservedPtr now;  // null if it is gone
  };
  using Listener = std::function<void(Update)>;
  using KindFilter = std::function<bool(const kube::ApiKind&)>;

  InformerCache(kube::ApiClient& client, Metrics& metrics, const std::vector<kube::ApiKind>& kinds,
                manifest::WorkloadKinds custom_kinds);

  // Empty while every kind that is needed is current.
  [[nodiscard]] std::string why_stale() const;
  // The mirror is stale until it has a list of this kind that was begun after `moment`.
  void list_again(std::string_view kind, Clock::time_point moment);
  // The one listener is told of all pods, and then of every change. It is called under the mirror's lock.
  void set_listener(Listener listener);
  // Objects from elsewhere, such as Subnets from a file, to lay over the cluster's.
  void supply(const std::string& source, std::string text);

  // Null if it is not there.
  [[nodiscard]] ObservedPtr find(std::string_view kind, const std::string& key) const;
  // Of one namespace, or of all.
  [[nodiscard]] std::vector<ObservedPtr> all(std::string_view kind, const std::string& ns = "") const;
  [[nodiscard]] std::vector<std::string> keys(std::string_view kind) const;
  [[nodiscard]] manifest::Loader loader(
      manifest::Loader::Purpose purpose = manifest::Loader::Purpose::answers) const;
  // Gives the loader all that is not a pod.
  void load_into(manifest::Loader& loader, const KindFilter& is_wanted = {}) const;
  // The NodeGroups and Subnets alone.
  [[nodiscard]] Snapshot groups_and_subnets() const;
  // Finishes the loader's snapshot with pods of its own. It is not prepared yet.
  [[nodiscard]] Snapshot with_pods(manifest::Loader& loader) const;

 private:
  using Objects = absl::btree_map<std::string, ObservedPtr>;
  struct Store {
    kube::ApiKind kind;
    Objects objects;
    std::string trouble;
    Clock::time_point listed;
    bool must_list = false;
    std::stop_source round;
  };
  class Reflector;

  [[nodiscard]] const Store* store_of(std::string_view kind) const;
  void put(Store& store, const std::string& key, ObservedPtr now);

  kube::ApiClient& client_;
  Metrics& metrics_;
  const manifest::WorkloadKinds custom_kinds_;
  const manifest::Trimmer trimmer_;
  mutable std::mutex mutex_;
  std::deque<Store> stores_;
  std::map<std::string, std::string> supplied_;
  Listener listener_;
  std::vector<std::jthread> reflectors_;
};

// A node with a pod that cannot be read takes no more, since nobody knows what that one needs.
void close_node(Snapshot& snapshot, const std::string& name);

}  // namespace kubestow::operate
