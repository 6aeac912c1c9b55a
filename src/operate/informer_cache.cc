#include "operate/informer_cache.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "kube/cluster_copy.h"
#include "kube/watch.h"
#include "operate/log.h"

namespace kubestow::operate {
namespace {

constexpr Metric kLists = {"lists_total", "Whole lists read from the API server"};
constexpr Metric kWatchFailures = {"watch_failures_total", "Lists and watches that failed or broke off"};

}  // namespace

// The list-and-watch loop that keeps one Store current, like client-go's Reflector. Each has its own thread.
class InformerCache::Reflector {
 public:
  Reflector(InformerCache& cache, Store& store)
      : cache_(cache), store_(store), observer_(cache.trimmer_, cache.custom_kinds_) {}

  void run(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::stop_source round = begin_round();
      const std::stop_callback pass_on(stop, [&] { round.request_stop(); });
      try {
        version_.empty() ? list(round.get_token()) : watch(round.get_token());
      } catch (const std::exception& error) {
        if (round.stop_requested()) continue;
        cache_.metrics_.count(kWatchFailures, {{"kind", store_.kind.kind}});
        report(error.what());
        is_catching_up_ = true;
        kube::sleep_for(backoff_.next(), round.get_token());
      }
    }
  }

 private:
  // A round is one list or one watch. Returns the stop source with which list_again() interrupts the round.
  std::stop_source begin_round() {
    const std::lock_guard lock(cache_.mutex_);
    if (std::exchange(store_.must_list, false)) version_.clear();
    if (version_.empty()) store_.listed = Clock::now();
    return store_.round = {};
  }

  // Records why the store is stale, or with an empty string that it is current.
  void report(const std::string& trouble) {
    if (!trouble.empty() && trouble != last_trouble_) log_warning(trouble, {{"kind", store_.kind.kind}});
    last_trouble_ = trouble;
    const std::lock_guard lock(cache_.mutex_);
    if (!store_.must_list) store_.trouble = store_.kind.is_optional ? "" : trouble;
  }

  void list(const std::stop_token& stop) {
    Objects listed;
    kube::ListOutcome outcome{kube::Availability::absent};
    if (const std::optional<kube::ApiKind> served = kube::discover(cache_.client_, store_.kind, stop)) {
      served_ = *served;
      const auto add = [&](manifest::Value object) {
        listed[key_of(object)] = observer_.observe(object, served_);
      };
      outcome = kube::list_objects(cache_.client_, served_, "", {[&] { listed.clear(); }, add}, stop);
    }
    if (outcome.availability == kube::Availability::forbidden)
      throw kube::RemoteError(
          fmt::format("{} may not be listed; without them, {}", served_.plural, served_.impact_if_missing));
    replace_all(listed);
    version_ = outcome.version;
    is_catching_up_ = false;
    report("");
    if (outcome.availability == kube::Availability::absent) {
      kube::sleep_for(std::chrono::seconds(30), stop);
    } else {
      cache_.metrics_.count(kLists, {{"kind", served_.kind}});
    }
  }

  void replace_all(const Objects& listed) {
    const std::lock_guard lock(cache_.mutex_);
    std::vector<std::string> gone;
    for (const auto& [key, object] : store_.objects) {
      if (!listed.contains(key)) gone.push_back(key);
    }
    for (const std::string& key : gone) cache_.put(store_, key, nullptr);
    for (const auto& [key, object] : listed) cache_.put(store_, key, object);
  }

  // Nothing in a watch marks the end of its backlog, so after a failure the store counts as current only once
  // a short watch has run to its end. The length of an ordinary watch bounds how long a silent loss of the
  // connection can go unnoticed.
  void watch(const std::stop_token& stop) {
    const kube::WatchSink sink = [&](manifest::Value object, bool deleted) {
      ObservedPtr now = deleted ? nullptr : observer_.observe(object, served_);
      const std::string key = key_of(object);
      const std::lock_guard lock(cache_.mutex_);
      cache_.put(store_, key, std::move(now));
    };
    const std::chrono::seconds time(is_catching_up_ ? 1 : 30);
    if (kube::watch_objects(cache_.client_, served_, version_, time, sink, stop) ==
        kube::WatchEnd::list_again) {
      version_.clear();
      // Watches of Events get no bookmarks, so a quiet one expires with each compaction although it has
      // missed nothing. Events are then listed again without making the cache stale.
      if (served_.kind == "Event" && !is_catching_up_ && kube::sleep_for(std::chrono::seconds(1), stop))
        return;
      throw kube::RemoteError(fmt::format("the watch of {} has expired", served_.plural));
    }
    is_catching_up_ = false;
    backoff_.reset();
    report("");
  }

  InformerCache& cache_;
  Store& store_;
  Observer observer_;
  kube::ApiKind served_;  // the kind, with the version and plural that discovery has found
  std::string version_;   // the resourceVersion to watch from; empty if a list is needed
  std::string last_trouble_;
  bool is_catching_up_ = false;
  kube::Backoff backoff_{Duration(200), std::chrono::seconds(5)};
};

InformerCache::InformerCache(kube::ApiClient& client, Metrics& metrics,
                             const std::vector<kube::ApiKind>& kinds, manifest::WorkloadKinds custom_kinds)
    : client_(client), metrics_(metrics), custom_kinds_(std::move(custom_kinds)), trimmer_(custom_kinds_) {
  for (const kube::ApiKind& kind : kinds)
    stores_.push_back({kind, {}, "no list of " + kind.kind + " has come yet"});
  for (Store& store : stores_)
    reflectors_.emplace_back(
        [this, &store](const std::stop_token& stop) { Reflector(*this, store).run(stop); });
}

void InformerCache::put(Store& store, const std::string& key, ObservedPtr now) {
  const ObservedPtr before = std::exchange(store.objects[key], now);
  if (!now) store.objects.erase(key);
  if (now && !now->fault.empty() && (!before || before->fault != now->fault))
    log_warning("an object cannot be read",
                {{"kind", store.kind.kind}, {"name", key}, {"cause", now->fault}});
  // Other kinds than pods are compared by their trimmed text, so that changes of unused fields are not
  // reported.
  const bool is_same =
      before && now && (now->pod ? before->version == now->version : before->text == now->text);
  if (listener_ && !is_same) listener_({store.kind.affects, store.kind.kind, key, std::move(now)});
}

const InformerCache::Store* InformerCache::store_of(std::string_view kind) const {
  const auto found = absl::c_find_if(stores_, [&](const Store& store) { return store.kind.kind == kind; });
  return found != stores_.end() ? &*found : nullptr;
}

std::string InformerCache::why_stale() const {
  const std::lock_guard lock(mutex_);
  const auto stale = absl::c_find_if(stores_, [](const Store& store) { return !store.trouble.empty(); });
  return stale != stores_.end() ? stale->trouble : "";
}

void InformerCache::list_again(std::string_view kind, Clock::time_point moment) {
  const std::lock_guard lock(mutex_);
  for (Store& store : stores_) {
    if (store.kind.kind != kind || store.listed >= moment) continue;
    store.must_list = true;
    store.trouble = fmt::format("a new list of {} is on its way", kind);
    store.round.request_stop();
  }
}

void InformerCache::set_listener(Listener listener) {
  const std::lock_guard lock(mutex_);
  listener_ = std::move(listener);
  if (!listener_) return;
  for (const auto& [key, pod] : store_of("Pod")->objects) listener_({kube::Affects::pods, "Pod", key, pod});
}

void InformerCache::supply(const std::string& source, std::string text) {
  const std::lock_guard lock(mutex_);
  if (supplied_[source] == text) return;
  supplied_[source] = std::move(text);
  if (listener_) listener_({kube::Affects::network, "", source, nullptr});
}

ObservedPtr InformerCache::find(std::string_view kind, const std::string& key) const {
  const std::lock_guard lock(mutex_);
  const Store* store = store_of(kind);
  return store != nullptr && store->objects.contains(key) ? store->objects.at(key) : nullptr;
}

std::vector<ObservedPtr> InformerCache::all(std::string_view kind, const std::string& ns) const {
  const std::string prefix = ns.empty() ? "" : ns + "/";
  const std::lock_guard lock(mutex_);
  const Objects& objects = store_of(kind)->objects;
  std::vector<ObservedPtr> found;
  for (auto each = objects.lower_bound(prefix); each != objects.end() && each->first.starts_with(prefix);
       ++each)
    found.push_back(each->second);
  return found;
}

std::vector<PodPtr> InformerCache::pods(const std::string& ns) const {
  std::vector<PodPtr> found;
  for (const ObservedPtr& object : all("Pod", ns)) found.push_back(object->pod);
  return found;
}

std::vector<std::string> InformerCache::keys(std::string_view kind) const {
  std::vector<std::string> found;
  for (const ObservedPtr& object : all(kind)) found.push_back(object->key);
  return found;
}

manifest::Loader InformerCache::loader(manifest::Loader::Purpose purpose) const {
  return {"default", purpose, custom_kinds_};
}

void InformerCache::load_into(manifest::Loader& loader, const KindFilter& is_wanted) const {
  std::unique_lock lock(mutex_);
  std::vector<ObservedPtr> wanted;
  for (const Store& store : stores_) {
    if (store.kind.affects == kube::Affects::pods || (is_wanted && !is_wanted(store.kind))) continue;
    for (const auto& [key, object] : store.objects) wanted.push_back(object);
  }
  const std::map<std::string, std::string> supplied = supplied_;
  lock.unlock();
  std::string text;
  for (const ObservedPtr& object : wanted) text += object->text;
  if (!text.empty()) loader.load_text(std::move(text), kube::kClusterSource);
  for (const auto& [source, objects] : supplied) {
    if (!objects.empty()) loader.load_text(objects, source);
  }
}

Snapshot InformerCache::groups_and_subnets() const {
  manifest::Loader own = loader();
  load_into(own, [](const kube::ApiKind& kind) { return kind.group == "kubestow.dev"; });
  return own.finish();
}

Snapshot InformerCache::with_pods(manifest::Loader& loader) const {
  Snapshot snapshot = loader.finish();
  for (const ObservedPtr& observed : all("Pod")) {
    const Pod& pod = *snapshot.pods.emplace_back(std::make_shared<Pod>(*observed->pod));
    if (!observed->fault.empty() && !pod.status.finished()) close_node(snapshot, pod.node_name);
  }
  return snapshot;
}

void close_node(Snapshot& snapshot, const std::string& name) {
  const auto node =
      absl::c_partition_point(snapshot.nodes, [&](const auto& each) { return each->name < name; });
  if (node != snapshot.nodes.end() && (*node)->name == name)
    (*node)->allocatable.set("pods", Quantity::units(0));
}

}  // namespace kubestow::operate
