#include "simulate/forecast.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>

#include "simulate/doubts.h"
#include "simulate/ending.h"
#include "simulate/narration.h"

namespace kubestow::simulate {
namespace {

// One inquiry, and what came of it.
struct Task {
  std::string scenario;
  Situation situation;
  std::vector<Question> questions;
  bool measures_shortfall = false;

  std::vector<Verdict> verdicts;
  std::optional<Shortfall> shortfall;
};

std::int64_t replicas_in(const Situation& situation) {
  return absl::c_accumulate(situation.players, std::int64_t{0},
                            [](std::int64_t sum, const Player& player) { return sum + player.wanted; });
}

int size_in(const Situation& situation, const Team& team) {
  const auto player =
      absl::c_find_if(situation.players, [&](const Player& each) { return each.team == &team; });
  return player != situation.players.end() ? player->wanted : team.set.wanted();
}

State state_before_event(const Script& script, const Run& run) {
  State state = script.opening();
  for (auto move = run.begin(); move != run.end() && move->verb != Verb::advance; ++move)
    script.apply(state, *move);
  return state;
}

void carry_out(const World& world, const Effort& effort, Task& task) {
  const Inquiry inquiry = inquire(world, task.situation, task.questions, effort);
  Stage& stage = *inquiry.stage;
  std::vector<std::pair<const Run*, std::vector<std::pair<const Team*, Verdict*>>>> stories;
  task.verdicts.reserve(inquiry.answers.size());
  for (const Answer& answer : inquiry.answers) {
    const Team& team = *answer.question.team;
    const int replicas =
        team.is_daemon() ? stage.cast().parts.front().wanted() : size_in(task.situation, team);
    Verdict& verdict = task.verdicts.emplace_back(Verdict{
        team.workload, task.scenario, answer.question.property, replicas, answer.holds, answer.basis});
    verdict.trace_is_shortest = answer.is_shortest;
    verdict.ends = answer.ends;
    if (std::string doubt = doubt_about(stage, answer); !doubt.empty()) {
      verdict.holds = Holds::unknown;
      verdict.is_beyond_the_model = true;
      verdict.basis = std::move(doubt);
    }
    if (!answer.bad_run) continue;
    auto story =
        absl::c_find_if(stories, [&](const auto& each) { return each.first == answer.bad_run.get(); });
    if (story == stories.end()) story = stories.insert(story, {answer.bad_run.get(), {}});
    story->second.emplace_back(&team, &verdict);
  }
  // The run in which the most teams fare badly stands for the scenario.
  absl::c_stable_sort(stories,
                      [](const auto& a, const auto& b) { return a.second.size() > b.second.size(); });
  for (const auto& [run, verdicts] : stories) {
    const State end = narrate(stage, *run, verdicts, effort.locates_pods);
    if (task.measures_shortfall && !task.shortfall)
      task.shortfall = shortfall_at(stage, end, state_before_event(stage.script(), *run));
  }
  if (task.shortfall) task.shortfall->scenario = task.scenario;
  if (task.situation.event == Event::rollout && inquiry.answers.front().holds == Holds::never)
    task.verdicts.resize(1);
}

// A workload with several sets of pods gets the verdict of its worst set, but survives if any set does.
void merge_sets(std::vector<Verdict>& verdicts, const World& world) {
  absl::flat_hash_map<std::tuple<std::string, std::string, Property>, std::size_t> first;
  absl::flat_hash_map<std::string_view, int> sets;
  for (const Team& team : world.teams()) ++sets[team.workload];
  std::vector<Verdict> merged;
  for (Verdict& verdict : verdicts) {
    if (sets[verdict.workload] > 1) {
      const auto [entry, is_new] =
          first.try_emplace({verdict.workload, verdict.scenario, verdict.property}, merged.size());
      if (!is_new) {
        Verdict& kept = merged[entry->second];
        const int replicas = kept.replicas + verdict.replicas;
        const bool survives = verdict.property == Property::survives;
        if (survives && kept.holds == Holds::sometimes && verdict.holds == Holds::sometimes) {
          kept.holds = Holds::unknown;
          kept.basis = "each of its sets of pods can go dark, which may or may not happen in one run";
        } else if (survives ? verdict.holds < kept.holds : verdict.holds > kept.holds) {
          kept = std::move(verdict);
        }
        kept.replicas = replicas;
        kept.ends.reset();
        continue;
      }
    }
    merged.push_back(std::move(verdict));
  }
  verdicts = std::move(merged);
}

class Forecaster {
 public:
  Forecaster(const World& world, const ForecastOptions& options) : world_(world), options_(options) {
    for (const Team& team : world.teams()) {
      if (!team.is_daemon() && !Player{&team, size_of(team)}.is_at_rest()) unsettled_.push_back(&team);
    }
  }

  void add_rollouts() {
    for (const Team& team : world_.teams()) {
      if (!team.can_roll() || !is_asked(team)) continue;
      std::vector<int> sizes = other_sizes(team);
      sizes.insert(sizes.begin(), size_of(team));
      for (const int size : sizes) {
        Task task{"rollout", {Event::rollout, {{&team, size}}}, {{&team, Property::completes}}};
        const bool has_zones =
            absl::c_any_of(world_.zones(), [](const std::string& zone) { return !zone.empty(); });
        if (!team.is_daemon() &&
            ((has_zones && options_.judges_undeclared_spread) || !team.set.pod.spec.spread.empty()))
          task.questions.push_back({&team, Property::keeps_spread});
        for (const Team* other : unsettled_) {
          if (other != &team) task.situation.players.push_back({other, size_of(*other)});
        }
        add(std::move(task));
      }
    }
  }

  // `disruption` has no players yet.
  void add_disruption(const std::string& scenario, const Situation& disruption) {
    Situation situation = disruption;
    std::vector<const Team*> asked;
    for (const Team& team : world_.teams()) {
      if (team.is_daemon()) continue;
      const bool hit = absl::c_any_of(
          team.pods, [&](const PodPtr& pod) { return pod->active() && is_hit(*pod, disruption); });
      const bool unsettled = absl::c_binary_search(unsettled_, &team);
      const bool dark =
          absl::c_none_of(team.pods, [](const PodPtr& pod) { return pod->active() && pod->status.ready; });
      if (hit || unsettled || dark) situation.players.push_back({&team, size_of(team)});
      const bool touched = !disruption.drains() || hit || (unsettled && may_use(team, disruption.nodes));
      if (is_asked(team) && size_of(team) > 0 && touched) asked.push_back(&team);
    }
    add_questions(scenario, situation, asked, true);
    for (const Team* team : asked) {
      for (const int size : other_sizes(*team)) {
        Situation resized = situation;
        std::erase_if(resized.players, [&](const Player& player) { return player.team == team; });
        resized.players.push_back({team, size});
        add_questions(scenario, resized, {team}, false);
      }
    }
  }

  Forecast run() && {
    std::atomic<std::size_t> done = 0;
    // The largest go first, so that no thread is left alone with one at the end.
    std::vector<std::pair<std::int64_t, Task*>> by_size;
    for (Task& task : tasks_) by_size.emplace_back(-replicas_in(task.situation), &task);
    absl::c_sort(by_size);
    std::atomic<std::size_t> next = 0;
    tbb::parallel_for(0, tbb::this_task_arena::max_concurrency(), [&](int /*thread*/) {
      for (std::size_t index = 0; (index = next++) < by_size.size();) {
        carry_out(world_, options_.effort, *by_size[index].second);
        if (options_.on_progress)
          options_.on_progress(static_cast<double>(++done) / static_cast<double>(tasks_.size()));
      }
    });
    Forecast forecast;
    absl::flat_hash_map<std::string, std::size_t> order;
    for (const Team& team : world_.teams()) order.try_emplace(team.workload, team.index);
    for (Task& task : tasks_) {
      absl::c_move(task.verdicts, std::back_inserter(forecast.verdicts));
      if (task.shortfall) forecast.shortfalls.push_back(std::move(*task.shortfall));
    }
    merge_sets(forecast.verdicts, world_);
    absl::c_stable_sort(forecast.verdicts, [&](const Verdict& a, const Verdict& b) {
      return std::tie(a.scenario, order.at(a.workload), a.replicas) <
             std::tie(b.scenario, order.at(b.workload), b.replicas);
    });
    if (options_.autoscale) forecast.warnings.add_all(world_.capacity_warnings);
    if (options_.autoscale && world_.catalog().offers.empty())
      forecast.warnings.add({}, "--autoscale adds nothing, as the input has no node group");
    return forecast;
  }

 private:
  [[nodiscard]] bool is_asked(const Team& team) const {
    return !options_.is_asked || options_.is_asked(team);
  }
  [[nodiscard]] int size_of(const Team& team) const {
    return options_.replicas && team.can_scale() && is_asked(team) ? *options_.replicas : team.set.wanted();
  }
  [[nodiscard]] std::vector<int> other_sizes(const Team& team) const {
    std::vector<int> sizes;
    for (const int size : team.autoscaler_sizes) {
      if (!options_.replicas && team.can_scale() && size > 0 && size != size_of(team) &&
          !absl::c_linear_search(sizes, size))
        sizes.push_back(size);
    }
    return sizes;
  }

  [[nodiscard]] bool is_hit(const Pod& pod, const Situation& disruption) const {
    const std::optional<NodeId> node = world_.find_node(pod.node_name);
    return node && disruption.nodes.contains(*node);
  }

  // Whether a replica that is still to be placed could come to be on one of the nodes.
  [[nodiscard]] bool may_use(const Team& team, const schedule::NodeSet& nodes) const {
    World::Loan loan(world_);
    const PodId pod =
        loan.cluster().add_pod(team.is_replaced() ? team.make(Age::current, 0) : team.pods.front());
    return loan.scheduler().would_try(pod) && loan.scheduler().filters(pod).open_nodes().intersects(nodes);
  }

  void add_questions(const std::string& scenario, const Situation& situation,
                     const std::vector<const Team*>& teams, bool measures_shortfall) {
    if (teams.empty()) return;
    Task after{scenario, situation, {}, measures_shortfall};
    if (situation.event == Event::outage) {
      // Who survives is decided before anything moves.
      Task before{scenario, situation};
      before.situation.event = Event::nothing;
      for (const Team* team : teams) before.questions.push_back({team, Property::survives});
      add(std::move(before));
    }
    for (const Team* team : teams) {
      if (situation.drains()) after.questions.push_back({team, Property::completes});
      after.questions.push_back({team, Property::recovers});
    }
    add(std::move(after));
  }

  void add(Task task) {
    task.situation.autoscale = options_.autoscale;
    tasks_.push_back(std::move(task));
  }

  const World& world_;
  const ForecastOptions& options_;
  std::vector<const Team*> unsettled_;  // in the order of the world's teams
  std::vector<Task> tasks_;
};

schedule::NodeSet named_nodes(const World& world, const std::vector<std::string>& names) {
  schedule::NodeSet nodes;
  for (const std::string& name : names) {
    const std::optional<NodeId> node = world.find_node(name.starts_with("node/") ? name.substr(5) : name);
    if (!node) throw InputError("the input has no node " + name);
    nodes.insert(*node);
  }
  return nodes;
}

}  // namespace

Forecast forecast_rollouts(const World& world, const ForecastOptions& options) {
  Forecaster forecaster(world, options);
  forecaster.add_rollouts();
  return std::move(forecaster).run();
}

Forecast forecast_outages(const World& world, const std::string& zone, const std::string& node,
                          const ForecastOptions& options) {
  Forecaster forecaster(world, options);
  if (!node.empty()) {
    forecaster.add_disruption(node, {.event = Event::outage, .nodes = named_nodes(world, {node})});
    return std::move(forecaster).run();
  }
  std::vector<std::string> zones = world.zones();
  std::erase(zones, "");
  if (zones.empty())
    throw InputError("no node has a topology.kubernetes.io/zone label; name a node with --node");
  if (!zone.empty() && !absl::c_linear_search(zones, zone))
    throw InputError(fmt::format("the input has no zone {}; it has {}", zone, fmt::join(zones, ", ")));
  for (const std::string& lost : zone.empty() ? zones : std::vector{zone}) {
    Situation outage{.event = Event::outage, .zone = world.zone_index(lost)};
    for (const NodeId each : world.search_order()) outage.nodes.set(each, world.zone_of(each) == outage.zone);
    forecaster.add_disruption(lost, outage);
  }
  return std::move(forecaster).run();
}

Forecast forecast_drain(const World& world, const std::vector<std::string>& nodes,
                        const ForecastOptions& options) {
  Forecaster forecaster(world, options);
  Situation drain{.event = nodes.empty() ? Event::upgrade : Event::drain, .nodes = named_nodes(world, nodes)};
  std::vector<std::string> names;
  drain.nodes.for_each([&](NodeId node) { names.push_back(world.node(node).name); });
  if (nodes.empty()) absl::c_for_each(world.search_order(), [&](NodeId node) { drain.nodes.insert(node); });
  forecaster.add_disruption(nodes.empty() ? "all" : fmt::format("{}", fmt::join(names, ",")), drain);
  Forecast forecast = std::move(forecaster).run();
  drain.nodes.for_each([&](NodeId node) {
    if (world.node(node).is_unreachable()) {
      forecast.warnings.add(world.node(node).source,
                            world.node(node).name +
                                " is unreachable: its evicted pods stay Terminating, and kubectl drain waits "
                                "for them unless it is given --skip-wait-for-delete-timeout");
    }
  });
  return forecast;
}

}  // namespace kubestow::simulate
