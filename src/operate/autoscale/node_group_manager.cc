#include "operate/autoscale/node_group_manager.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "model/phrases.h"
#include "operate/log.h"

namespace kubestow::operate {
namespace {

constexpr Metric kScaleUps = {"scale_ups_total", "Rounds in which nodes were ordered"};
constexpr Metric kOrderedNodes = {"scaled_up_nodes_total", "Nodes ordered"};
constexpr Metric kFailedScaleUps = {"failed_scale_ups_total", "Times that a group was backed off"};
constexpr Metric kGroupNodes = {"group_nodes", "A group's desired, started, upcoming, min and max size"};
constexpr Metric kBackedOff = {"group_backed_off", "1 while no node is ordered from the group"};

std::string purpose_of(const std::vector<PodPtr>& helped) {
  if (helped.empty()) return "to reach its minimum";
  std::set<std::string> workloads;
  for (const PodPtr& pod : helped) workloads.insert(pod->workload_name());
  return fmt::format("in a plan for {} of {}", counted(helped.size(), "pod"),
                     some_of({workloads.begin(), workloads.end()}));
}

bool is_ordered(const cloud::Instance& instance, const GroupRecord& record) {
  return record.first_order > 0 && record.unstarted_since.at(instance.id) > record.first_order;
}

// Whether nothing shows that the group is this cluster's, and it has an instance that kubestow did not order
// and that is no Node here. That is how another cluster's group looks.
bool seems_foreign(const GroupStatus& group, const GroupRecord& record) {
  return !record.has_had_node && absl::c_any_of(group.unregistered, [&](const cloud::Instance& instance) {
    return record.unstarted_since.contains(instance.id) && !is_ordered(instance, record);
  });
}

// Whether an instance without a Node is shown to be this cluster's, and to run no pods.
bool may_terminate_unregistered(const cloud::Instance& instance, const GroupStatus& group,
                                const GroupRecord& record, const AutoscalerSnapshot& scan) {
  const bool is_our_group = record.has_had_node || (group.is_claimed && !seems_foreign(group, record));
  // An instance for which the provider knows a node's name is a node of some cluster.
  if (!is_our_group || !instance.node_name.empty()) return false;
  if (!instance.failure.empty()) return true;
  // A Node here that has no provider ID could be this instance, unless it is older than the first order.
  return is_ordered(instance, record) && scan.newest_without_provider_id < record.first_order;
}

// Returns the zone of each node that the group is still expected to bring, or "" where it is not known yet.
std::vector<std::string> upcoming_zones(const GroupStatus& group, const GroupRecord& record,
                                        std::int64_t now) {
  std::vector<std::string> zones;
  for (const auto* instances : {&group.starting, &group.unregistered}) {
    for (const cloud::Instance& instance : *instances) {
      const auto since = record.unstarted_since.find(instance.id);
      if (since == record.unstarted_since.end() || !instance.failure.empty() ||
          record.is_relaunch(since->second))
        continue;
      if (instances == &group.starting || now < since->second + group.settings.provision_time.count())
        zones.push_back(instance.zone);
    }
  }
  const int expected = static_cast<int>(zones.size()) +
                       (record.is_backed_off(now) || record.died_at > 0 ? 0 : std::max(group.missing(), 0));
  zones.resize(static_cast<std::size_t>(std::min(expected, std::max(group.desired - group.started, 0))));
  return zones;
}

}  // namespace

NodeGroupManager::NodeGroupManager(LeaderTerm& term)
    : term_(term),
      settings_(term.settings.scaling),
      provider_(cloud::make_provider({term.settings.provider,
                                      term.client,
                                      {[&term] { return term.time_allowed(); }, term.stop_token()},
                                      [&term] { return term.cache.groups_and_subnets(); }})),
      saved_(term.settings.dry_run ? "{}" : term.saved_state().value("records", "{}")) {
  try {
    records_ = nlohmann::json::parse(saved_).get<ScalingRecords>();
  } catch (const nlohmann::json::exception&) {
    log_warning("the saved back-offs and timers cannot be read, and start afresh",
                {{"configMap", term.state_name()}});
  }
}

void NodeGroupManager::save() {
  std::string text = nlohmann::json(records_).dump(-1, ' ', false, Json::error_handler_t::replace);
  if (text == saved_) return;
  term_.save_state({{"records", text}});
  saved_ = std::move(text);
}

std::optional<cloud::Inventory> NodeGroupManager::describe() {
  constexpr std::chrono::seconds kLongestLag(20);
  cloud::Inventory inventory = provider_->describe();
  for (const cloud::CloudGroup& group : inventory.groups) {
    const auto resized = resized_.find(group.name);
    if (resized != resized_.end() && resized->second.before == group.desired &&
        Clock::now() < resized->second.when + kLongestLag)
      return std::nullopt;
  }
  resized_.clear();
  return inventory;
}

void NodeGroupManager::resize(GroupStatus& group, int size,
                              const std::vector<std::shared_ptr<const Node>>& wanted) {
  if (term_.settings.dry_run) return;
  provider_->resize(group, size, wanted);
  resized_.try_emplace(group.name, Resized{std::exchange(group.desired, size), Clock::now()});
}

void NodeGroupManager::terminate(GroupStatus& group, const cloud::Instance& instance) {
  if (term_.settings.dry_run) return;
  if (group.is_rolling_out) throw cloud::Refused("its group is being rolled out");
  records_.last_delete = unix_now();
  save();
  provider_->terminate(group, instance);
  resized_.try_emplace(group.name, Resized{group.desired--, Clock::now()});
}

void NodeGroupManager::cancel_termination(const GroupStatus& group, const cloud::Instance& instance) {
  provider_->cancel_termination(group, instance);
}

void NodeGroupManager::note_failed_delete() { records_.last_failed_delete = unix_now(); }

bool NodeGroupManager::may_scale_down(std::int64_t now) const {
  return now >= records_.last_add + settings_.delay_after_add.count() &&
         now >= records_.last_delete + settings_.delay_after_delete.count() &&
         now >= records_.last_failed_delete + settings_.delay_after_failure.count();
}

void NodeGroupManager::back_off(const GroupStatus& group, const char* reason, const std::string& cause) {
  GroupRecord& record = records_.groups[group.name];
  const std::int64_t now = unix_now();
  if (record.is_backed_off(now)) return;
  const bool is_repeated = now < record.failed_at + record.backoff_seconds + settings_.backoff_reset.count();
  record.backoff_seconds =
      std::clamp<std::int64_t>(is_repeated ? 2 * record.backoff_seconds : 0, settings_.first_backoff.count(),
                               std::max(settings_.first_backoff, settings_.longest_backoff).count());
  record.failed_at = now;
  record.failure = cause.substr(0, 300);
  save();
  term_.metrics.count(kFailedScaleUps, {{"group", group.name}});
  term_.announce({term_.state_reference(), reason,
                  fmt::format("{} is backed off for {} s: {}", group.name, record.backoff_seconds, cause),
                  true});
}

void NodeGroupManager::follow_launches(const GroupStatus& group, std::int64_t now) {
  GroupRecord& record = records_.groups[group.name];
  record.has_had_node = record.has_had_node || group.started > 0 || !group.starting.empty();
  std::map<std::string, std::int64_t> before = std::exchange(record.unstarted_since, {});
  // An instance that is new in this scan came after the first order, even if that was given in the same
  // second.
  const std::int64_t first_seen = std::max(now, record.first_order + 1);
  for (const auto* instances : {&group.starting, &group.unregistered, &group.stalled}) {
    for (const cloud::Instance& instance : *instances) {
      const auto known = before.extract(instance.id);
      // A stalled node that was not being tracked may have worked once, so it is left to scale-down.
      if (known || instances != &group.stalled)
        record.unstarted_since[instance.id] = known ? known.mapped() : first_seen;
    }
  }
  // The instances that are left in `before` have either started or ended.
  for (const cloud::Instance& instance : group.instances) {
    if (instance.is_leaving || record.unstarted_since.contains(instance.id)) continue;
    history_[instance.id].has_started = true;
    if (before.erase(instance.id) > 0) record.short_since = record.died_at = 0;
  }
  // A working instance can lose its Node shortly before it ends, as when a spot instance is reclaimed.
  std::erase_if(before, [&](const auto& entry) { return history_[entry.first].has_started; });
  const bool waits = group.missing() > 0 || absl::c_any_of(record.unstarted_since, [&](const auto& entry) {
                       return now < entry.second + group.settings.provision_time.count();
                     });
  if (!waits) record.short_since = record.died_at = 0;
  if (waits && record.short_since == 0) record.short_since = now;
  if (!waits || before.empty()) return;
  if (record.died_at == 0) record.died_at = now;
  back_off(group, "FailedToScaleUpGroup", before.begin()->first + " has ended before its node started");
}

bool NodeGroupManager::give_up_on_instances(GroupStatus& group, const AutoscalerSnapshot& scan) {
  GroupRecord& record = records_.groups[group.name];
  std::vector<std::pair<const cloud::Instance*, std::string>> failed;
  for (const cloud::Instance& instance : group.stalled) {
    if (record.unstarted_since.contains(instance.id))
      failed.emplace_back(&instance, "has joined the cluster, but does not start");
  }
  for (const cloud::Instance& instance : group.unregistered) {
    const std::int64_t since = record.unstarted_since.at(instance.id);
    const std::int64_t deadline = record.awaited_since(since) + group.settings.provision_time.count();
    if (instance.failure.empty() && scan.now < deadline) continue;
    const std::string how =
        instance.failure.empty() ? "has not joined the cluster in time" : "has failed: " + instance.failure;
    if (may_terminate_unregistered(instance, group, record, scan)) {
      failed.emplace_back(&instance, how);
    } else if (!std::exchange(history_[instance.id].is_left_running, true)) {
      if (is_ordered(instance, record)) back_off(group, "ScaleUpTimedOut", instance.id + " " + how);
      term_.announce(
          {term_.state_reference(), "UnregisteredKept",
           fmt::format("{} of {} {}, but is left running: it may be at work here or in another cluster",
                       instance.id, group.name, how),
           true});
    }
  }
  bool has_changed = false;
  for (const auto& [instance, how] : failed) {
    const std::string cause = instance->id + " " + how;
    if (!std::exchange(history_[instance->id].has_caused_backoff, true))
      back_off(group, instance->failure.empty() ? "ScaleUpTimedOut" : "FailedToScaleUpGroup", cause);
    if (group.desired <= group.min_size || instance->is_protected || group.is_rolling_out ||
        term_.settings.dry_run)
      continue;
    try {
      terminate(group, *instance);
      record.unstarted_since.erase(instance->id);
      term_.announce({term_.state_reference(), "DeleteUnregistered", cause + ", and is terminated", true});
      has_changed = true;
    } catch (const cloud::Refused& refusal) {
      term_.announce(
          {term_.state_reference(), "DeleteUnregisteredFailed", cause + ", but " + refusal.what(), true});
      record.unstarted_since.erase(instance->id);
    }
  }
  return has_changed;
}

bool NodeGroupManager::give_up_on_order(GroupStatus& group, std::int64_t now) {
  GroupRecord& record = records_.groups[group.name];
  // During a rollout, a group is short while its old instances drain.
  if (group.missing() <= 0 || group.is_rolling_out) return false;
  const std::string failure = provider_->launch_failure(group, record.short_since);
  if (failure.empty() && now < record.short_since + group.settings.provision_time.count()) return false;
  back_off(group, failure.empty() ? "ScaleUpTimedOut" : "FailedToScaleUpGroup",
           failure.empty() ? "no instance has come in time" : failure);
  const int size = std::max(group.desired - group.missing(), group.min_size);
  // Another's order is not taken back in a group that may not be this cluster's. The back-off is enough to
  // stop counting on it.
  const bool is_ours = record.has_had_node || (record.first_order > 0 && !seems_foreign(group, record));
  if (size == group.desired || !is_ours || term_.settings.dry_run) return false;
  resize(group, size, {});
  return true;
}

bool NodeGroupManager::give_up_on_failures(AutoscalerSnapshot& scan) {
  std::erase_if(records_.groups, [&](const auto& entry) { return !scan.groups.contains(entry.first); });
  bool has_changed = false;
  for (auto& [name, group] : scan.groups) {
    try {
      follow_launches(group, scan.now);
      has_changed = give_up_on_instances(group, scan) || give_up_on_order(group, scan.now) || has_changed;
    } catch (const kube::RemoteError& error) {  // One group must not hold up the others.
      log_warning("a failed order cannot be taken back", {{"group", name}, {"cause", error.what()}});
    }
  }
  std::map<std::string, InstanceHistory> earlier = std::exchange(history_, {});
  for (const auto& [name, group] : scan.groups) {
    for (const cloud::Instance& instance : group.instances) history_.insert(earlier.extract(instance.id));
  }
  save();
  return has_changed;
}

ScalingState NodeGroupManager::scaling_state(const AutoscalerSnapshot& scan) {
  ScalingState result;
  int all_nodes = scan.registered_nodes;
  std::map<Metrics::Tags, double> sizes;
  std::map<Metrics::Tags, double> backed_off;
  for (const auto& [name, group] : scan.groups) {
    GroupRecord& record = records_.groups[name];
    const bool rests = record.is_backed_off(scan.now);
    const bool may_grow = !rests && why_unhealthy(group).empty();
    capacity::GroupState& state = result.states[name] = {
        may_grow ? std::max(group.max_size - group.desired, 0) : 0, {}, group.picks_zone};
    if (group.is_claimed || !seems_foreign(group, record)) {
      state.upcoming_zones = upcoming_zones(group, record, scan.now);
      all_nodes += static_cast<int>(group.unregistered.size()) + std::max(group.missing(), 0);
    }
    // A cloud keeps its groups at their minimum size by itself. Simulated groups, which are the only ones
    // that do not pick their zone, rely on kubestow for that.
    if ((settings_.enforces_min_size || !group.picks_zone) && may_grow && group.desired < group.min_size)
      result.below_minimum[name] = group.min_size - group.desired;

    backed_off[{{"group", name}}] = rests ? 1 : 0;
    for (const auto& [which, size] :
         std::map<std::string, int>{{"desired", group.desired},
                                    {"started", group.started},
                                    {"upcoming", static_cast<int>(state.upcoming_zones.size())},
                                    {"min", group.min_size},
                                    {"max", group.max_size}})
      sizes[{{"group", name}, {"size", which}}] = size;
  }
  term_.metrics.set_all(kGroupNodes, sizes);
  term_.metrics.set_all(kBackedOff, backed_off);
  result.most_new_nodes = settings_.most_nodes_at_once;
  if (settings_.most_nodes > 0)
    result.most_new_nodes = std::min(result.most_new_nodes, settings_.most_nodes - all_nodes);
  return result;
}

const GroupRecord& NodeGroupManager::record_of(const GroupStatus& group) const {
  static const GroupRecord kNone;
  return records_.groups.contains(group.name) ? records_.groups.at(group.name) : kNone;
}

std::string NodeGroupManager::why_unhealthy(const GroupStatus& group) const {
  const auto is_left_running = [&](const cloud::Instance& instance) {
    return history_.contains(instance.id) && history_.at(instance.id).is_left_running;
  };
  if (seems_foreign(group, record_of(group)) ||
      (!record_of(group).has_had_node && absl::c_any_of(group.unregistered, is_left_running)))
    return "none of its instances is a node of this cluster";
  if (record_of(group).died_at > 0) return "its instances end before their nodes start";
  const int nodes = group.started + static_cast<int>(group.starting.size());
  return has_too_many_unready(group.unready, nodes, settings_)
             ? fmt::format("{} of its {} nodes are not ready", group.unready, nodes)
             : "";
}

std::string NodeGroupManager::backoff_note(const AutoscalerSnapshot& scan) const {
  std::vector<std::string> notes;
  for (const auto& [name, group] : scan.groups) {
    const GroupRecord& record = record_of(group);
    const std::string cause = record.is_backed_off(scan.now) ? record.failure : why_unhealthy(group);
    if (!cause.empty()) notes.push_back(fmt::format("{} ({})", name, cause));
  }
  return notes.empty() ? "" : "Backed off, and so taken to be at maxSize: " + some_of(notes) + ". ";
}

void NodeGroupManager::order(AutoscalerSnapshot& scan, const ScalingDecision& decision) {
  std::map<std::string, std::vector<std::shared_ptr<const Node>>> wanted;
  for (const auto* nodes : {&decision.for_minimum, &decision.up.nodes, &decision.cheaper}) {
    for (const capacity::NewNode& node : *nodes) wanted[node.group].push_back(node.node);
  }
  std::vector<std::string> steps;
  for (const auto& [name, nodes] : wanted) {
    const int size = scan.groups.at(name).desired;
    steps.push_back(fmt::format("{} from {} to {}", name, size, size + std::ssize(nodes)));
  }
  const std::string summary = fmt::format("{}", fmt::join(steps, ", "));
  if ((term_.settings.dry_run && std::exchange(logged_in_dry_run_, summary) == summary) || wanted.empty())
    return;
  records_.last_add = scan.now;
  for (const auto& [name, nodes] : wanted) {
    if (records_.groups[name].first_order == 0) records_.groups[name].first_order = scan.now;
    records_.groups[name].short_since = scan.now;
  }
  save();
  term_.metrics.count(kScaleUps);
  bool is_whole = true;
  auto step = steps.begin();
  for (const auto& [name, nodes] : wanted) {
    GroupStatus& group = scan.groups.at(name);
    try {
      resize(group, group.desired + static_cast<int>(nodes.size()), nodes);
      failures_in_a_row_.erase(name);
      term_.metrics.count(kOrderedNodes, {{"group", name}}, static_cast<double>(nodes.size()));
      term_.announce({term_.state_reference(), "ScaledUpGroup",
                      fmt::format("{} nodes, {}", *step,
                                  decision.cheaper.empty() ? purpose_of(decision.up.helped)
                                                           : "to replace dearer ones")});
    } catch (const cloud::Refused& refusal) {
      back_off(group, "FailedToScaleUpGroup", refusal.what());
      is_whole = false;
    } catch (const kube::RemoteError& error) {
      constexpr int kMostFailuresInARow = 3;
      if (term_.time_allowed() == Duration::zero()) throw;
      log_warning("an order got no clear answer", {{"group", name}, {"cause", error.what()}});
      if (++failures_in_a_row_[name] >= kMostFailuresInARow)
        back_off(group, "FailedToScaleUpGroup", error.what());
      is_whole = false;
    }
    ++step;
  }
  if (!is_whole) return;
  for (const PodPtr& pod : decision.up.helped)
    term_.record({reference_to(*pod), "TriggeredScaleUp", "pod triggered scale-up: " + summary});
}

}  // namespace kubestow::operate
