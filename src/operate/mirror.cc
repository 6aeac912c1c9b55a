#include "operate/mirror.h"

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

// The thread that keeps one shelf.
class Mirror::Follower {
 public:
  Follower(Mirror& mirror, Shelf& shelf)
      : mirror_(mirror), shelf_(shelf), observer_(mirror.trimmer_, mirror.custom_kinds_) {}

  void run(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::stop_source round = begin_round();
      const std::stop_callback pass_on(stop, [&] { round.request_stop(); });
      try {
        version_.empty() ? list(round.get_token()) : watch(round.get_token());
      } catch (const std::exception& error) {
        if (round.stop_requested()) continue;
        mirror_.metrics_.count(kWatchFailures, {{"kind", shelf_.kind.kind}});
        report(error.what());
        is_catching_up_ = true;
        kube::sleep_for(backoff_.next(), round.get_token());
      }
    }
  }

 private:
  std::stop_source begin_round() {
    const std::lock_guard lock(mirror_.mutex_);
    if (std::exchange(shelf_.must_list, false)) version_.clear();
    if (version_.empty()) shelf_.listed = Clock::now();
    return shelf_.round = {};
  }

  void report(const std::string& trouble) {
    if (!trouble.empty() && trouble != last_trouble_) log_warning(trouble, {{"kind", shelf_.kind.kind}});
    last_trouble_ = trouble;
    // Without an operator's resources, its StatefulSets and Deployments still tell enough.
    const bool is_needed = mirror_.custom_kinds_.find(shelf_.kind.group, shelf_.kind.kind) == nullptr;
    const std::lock_guard lock(mirror_.mutex_);
    if (!shelf_.must_list) shelf_.trouble = is_needed ? trouble : "";
  }

  void list(const std::stop_token& stop) {
    Objects listed;
    kube::ListOutcome outcome{kube::Availability::absent};
    if (const std::optional<kube::ApiKind> served = kube::discover(mirror_.client_, shelf_.kind, stop)) {
      served_ = *served;
      const auto add = [&](manifest::Value object) {
        listed[key_of(object)] = observer_.observe(object, served_);
      };
      outcome = kube::list_objects(mirror_.client_, served_, "", {[&] { listed.clear(); }, add}, stop);
    }
    if (outcome.availability == kube::Availability::forbidden)
      throw kube::RemoteError(
          fmt::format("{} may not be listed; without them, {}", served_.plural, served_.weakens));
    replace_all(listed);
    version_ = outcome.version;
    is_catching_up_ = false;
    report("");
    if (outcome.availability == kube::Availability::absent) {
      kube::sleep_for(std::chrono::seconds(30), stop);
    } else {
      mirror_.metrics_.count(kLists, {{"kind", served_.kind}});
    }
  }

  void replace_all(const Objects& listed) {
    const std::lock_guard lock(mirror_.mutex_);
    std::vector<std::string> gone;
    for (const auto& [key, object] : shelf_.objects) {
      if (!listed.contains(key)) gone.push_back(key);
    }
    for (const std::string& key : gone) mirror_.put(shelf_, key, nullptr);
    for (const auto& [key, object] : listed) mirror_.put(shelf_, key, object);
  }

  // Nothing in a watch marks the end of its backlog, so a resumed one counts as current only once a short one
  // has run to its end. The ordinary length bounds how long a silent loss of the connection can go unnoticed.
  void watch(const std::stop_token& stop) {
    const kube::WatchSink sink = [&](manifest::Value object, bool deleted) {
      ObservedPtr now = deleted ? nullptr : observer_.observe(object, served_);
      const std::string key = key_of(object);
      const std::lock_guard lock(mirror_.mutex_);
      mirror_.put(shelf_, key, std::move(now));
    };
    const std::chrono::seconds time(is_catching_up_ ? 1 : 30);
    if (kube::watch_objects(mirror_.client_, served_, version_, time, sink, stop) ==
        kube::WatchEnd::list_again) {
      version_.clear();
      // Events get no bookmarks, so a quiet watch of them expires with each compaction, having missed
      // nothing.
      if (served_.kind == "Event" && !is_catching_up_ && kube::sleep_for(std::chrono::seconds(1), stop))
        return;
      throw kube::RemoteError(fmt::format("the watch of {} has expired", served_.plural));
    }
    is_catching_up_ = false;
    backoff_.reset();
    report("");
  }

  Mirror& mirror_;
  Shelf& shelf_;
  Observer observer_;
  kube::ApiKind served_;
  std::string version_;
  std::string last_trouble_;
  bool is_catching_up_ = false;
  kube::Backoff backoff_{Duration(200), std::chrono::seconds(5)};
};

Mirror::Mirror(kube::ApiClient& client, Metrics& metrics, const std::vector<kube::ApiKind>& kinds,
               manifest::WorkloadKinds custom_kinds)
    : client_(client), metrics_(metrics), custom_kinds_(std::move(custom_kinds)), trimmer_(custom_kinds_) {
  for (const kube::ApiKind& kind : kinds)
    shelves_.push_back({kind, {}, "no list of " + kind.kind + " has come yet"});
  for (Shelf& shelf : shelves_)
    followers_.emplace_back(
        [this, &shelf](const std::stop_token& stop) { Follower(*this, shelf).run(stop); });
}

void Mirror::put(Shelf& shelf, const std::string& key, ObservedPtr now) {
  const ObservedPtr before = std::exchange(shelf.objects[key], now);
  if (!now) shelf.objects.erase(key);
  if (now && !now->fault.empty() && (!before || before->fault != now->fault))
    log_warning("an object cannot be read",
                {{"kind", shelf.kind.kind}, {"name", key}, {"cause", now->fault}});
  const bool is_same =
      before && now && (now->pod ? before->version == now->version : before->text == now->text);
  if (listener_ && !is_same) listener_({shelf.kind.bearing, shelf.kind.kind, key, std::move(now)});
}

const Mirror::Shelf* Mirror::shelf_of(std::string_view kind) const {
  const auto found = absl::c_find_if(shelves_, [&](const Shelf& shelf) { return shelf.kind.kind == kind; });
  return found != shelves_.end() ? &*found : nullptr;
}

std::string Mirror::why_stale() const {
  const std::lock_guard lock(mutex_);
  const auto stale = absl::c_find_if(shelves_, [](const Shelf& shelf) { return !shelf.trouble.empty(); });
  return stale != shelves_.end() ? stale->trouble : "";
}

void Mirror::list_again(std::string_view kind, Clock::time_point moment) {
  const std::lock_guard lock(mutex_);
  for (Shelf& shelf : shelves_) {
    if (shelf.kind.kind != kind || shelf.listed >= moment) continue;
    shelf.must_list = true;
    shelf.trouble = fmt::format("a new list of {} is on its way", kind);
    shelf.round.request_stop();
  }
}

void Mirror::set_listener(Listener listener) {
  const std::lock_guard lock(mutex_);
  listener_ = std::move(listener);
  if (!listener_) return;
  for (const auto& [key, pod] : shelf_of("Pod")->objects) listener_({kube::Bearing::pods, "Pod", key, pod});
}

void Mirror::supply(const std::string& source, std::string text) {
  const std::lock_guard lock(mutex_);
  if (supplied_[source] == text) return;
  supplied_[source] = std::move(text);
  if (listener_) listener_({kube::Bearing::network, "", source, nullptr});
}

ObservedPtr Mirror::find(std::string_view kind, const std::string& key) const {
  const std::lock_guard lock(mutex_);
  const Shelf* shelf = shelf_of(kind);
  return shelf != nullptr && shelf->objects.contains(key) ? shelf->objects.at(key) : nullptr;
}

std::vector<ObservedPtr> Mirror::all(std::string_view kind, const std::string& ns) const {
  const std::string prefix = ns.empty() ? "" : ns + "/";
  const std::lock_guard lock(mutex_);
  const Objects& objects = shelf_of(kind)->objects;
  std::vector<ObservedPtr> found;
  for (auto each = objects.lower_bound(prefix); each != objects.end() && each->first.starts_with(prefix);
       ++each)
    found.push_back(each->second);
  return found;
}

std::vector<std::string> Mirror::keys(std::string_view kind) const {
  std::vector<std::string> found;
  for (const ObservedPtr& object : all(kind)) found.push_back(object->key);
  return found;
}

manifest::Loader Mirror::loader(manifest::Loader::Purpose purpose) const {
  return {"default", purpose, custom_kinds_};
}

void Mirror::load_into(manifest::Loader& loader, const KindFilter& is_wanted) const {
  std::unique_lock lock(mutex_);
  std::vector<ObservedPtr> wanted;
  for (const Shelf& shelf : shelves_) {
    if (shelf.kind.bearing == kube::Bearing::pods || (is_wanted && !is_wanted(shelf.kind))) continue;
    for (const auto& [key, object] : shelf.objects) wanted.push_back(object);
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

Snapshot Mirror::groups_and_subnets() const {
  manifest::Loader own = loader();
  load_into(own, [](const kube::ApiKind& kind) { return kind.group == "kubestow.dev"; });
  return own.finish();
}

Snapshot Mirror::with_pods(manifest::Loader& loader) const {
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
