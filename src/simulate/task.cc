#include "simulate/task.h"

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>

#include "simulate/modelling_gaps.h"
#include "simulate/trace_builder.h"
#include "simulate/trace_end.h"

namespace kubestow::simulate {
namespace {

// The multiples of Effort::budget that all tasks share. A workload's other sizes each need runs of their own,
// of the whole outage or drain, and so have a smaller pool.
constexpr std::int64_t kBudgetsForAll = 64;
constexpr std::int64_t kBudgetsForOtherSizes = 4;
constexpr std::size_t kMostParticipantsOfSmallTask = 16;
// Where there are more tasks than budgets, each first gets this fraction, which settles most of them.
constexpr std::int64_t kForFirstPass = 64;

int size_in(const Scenario& scenario, const ReplicaGroup& group) {
  const auto spec = absl::c_find_if(scenario.participants,
                                    [&](const ParticipantSpec& each) { return each.group == &group; });
  return spec != scenario.participants.end() ? spec->wanted : group.set.wanted();
}

State state_before_disruption(const Transitions& transitions, const Run& run) {
  State state = transitions.initial_state();
  for (auto action = run.begin(); action != run.end() && action->kind != ActionKind::next_epoch; ++action)
    transitions.apply(state, *action);
  return state;
}

void drop_unharmed_bystanders(std::vector<Answer>& answers, Task& task) {
  const auto unharmed =
      std::stable_partition(answers.end() - static_cast<std::ptrdiff_t>(task.bystanders), answers.end(),
                            [](const Answer& answer) { return answer.counterexample != nullptr; });
  for (const Answer& answer : std::span(unharmed, answers.end())) {
    if (answer.holds != Holds::always && answer.question.property == Property::recovers)
      task.exposed_bystanders.push_back(answer.question.group->workload);
  }
  answers.erase(unharmed, answers.end());
}

// Verifies the task's questions, and turns the answers into verdicts with traces. A modelling gap overrides
// an answer with `unknown`.
void run_task(const Baseline& baseline, const Effort& effort, Task& task) {
  task.verdicts.clear();
  task.exposed_bystanders.clear();
  task.shortfall.reset();
  // Whether the pods behind a webhook recover is asked too, since other workloads' pods need them to.
  const std::vector<ExposedWebhook> exposed = exposed_webhooks(baseline, task.scenario);
  std::vector<Question> questions = task.questions;
  for (const ExposedWebhook& each : exposed) questions.push_back({each.backend, Property::recovers});
  Verification verification = verify(baseline, task.scenario, questions, effort);
  StateLoader& loader = *verification.loader;
  StateLoader& for_gaps = verification.with_victims ? *verification.with_victims : loader;
  std::vector<const Webhook*> failing_webhooks;
  for (std::size_t index = 0; index < exposed.size(); ++index) {
    const Answer& answer = verification.answers[task.questions.size() + index];
    const Webhook* webhook = exposed[index].webhook;
    if (answer.holds != Holds::always || exposed[index].backend->is_daemon() ||
        !modelling_gap(for_gaps, answer, std::span(&webhook, 1)).empty())
      failing_webhooks.push_back(webhook);
  }
  verification.answers.resize(task.questions.size());
  drop_unharmed_bystanders(verification.answers, task);
  std::vector<std::pair<const Run*, std::vector<std::pair<const ReplicaGroup*, Verdict*>>>> counterexamples;
  task.verdicts.reserve(verification.answers.size());
  for (const Answer& answer : verification.answers) {
    const ReplicaGroup& group = *answer.question.group;
    const int replicas =
        group.is_daemon() ? loader.layout().participants.front().wanted() : size_in(task.scenario, group);
    Verdict& verdict = task.verdicts.emplace_back(Verdict{
        group.workload, task.scenario_name, answer.question.property, replicas, answer.holds, answer.basis});
    verdict.trace_is_shortest = answer.is_shortest;
    verdict.ends = answer.ends;
    verdict.runs = answer.runs;
    verdict.ready_left = answer.ready_left;
    verdict.size = task.size == Size::asked && !group.can_scale() ? Size::current : task.size;
    if (std::string gap = modelling_gap(for_gaps, answer, failing_webhooks); !gap.empty()) {
      verdict.holds = Holds::unknown;
      verdict.is_beyond_the_model = true;
      verdict.basis = std::move(gap);
      verdict.ready_left.reset();
    }
    if (!answer.counterexample) continue;
    auto entry = absl::c_find_if(counterexamples,
                                 [&](const auto& each) { return each.first == answer.counterexample.get(); });
    if (entry == counterexamples.end())
      entry = counterexamples.insert(entry, {answer.counterexample.get(), {}});
    entry->second.emplace_back(&group, &verdict);
  }
  // The shortfall is measured on the run in which the most verdicts fail, of the runs that leave pods
  // pending.
  absl::c_stable_sort(counterexamples,
                      [](const auto& a, const auto& b) { return a.second.size() > b.second.size(); });
  for (const auto& [run, verdicts] : counterexamples) {
    const State end = build_traces(loader, *run, verdicts, effort.locates_pods);
    if (task.takes_measures && !task.shortfall)
      task.shortfall = shortfall_at(loader, end, state_before_disruption(loader.transitions(), *run));
  }
  if (task.scenario.procedure && task.takes_measures) task.measures = measure_upgrade(loader, effort.seed);
  if (task.shortfall) task.shortfall->scenario = task.scenario_name;
  // A rollout that never completes gets no verdict on its spread.
  if (task.scenario.disruption == Disruption::rollout && verification.answers.front().holds == Holds::never)
    task.verdicts.resize(1);
  // Nor does a workload that never gets all its replicas back in an upgrade.
  absl::flat_hash_set<std::string> never_recover;
  for (const Verdict& verdict : task.verdicts) {
    if (verdict.property == Property::recovers && verdict.holds == Holds::never)
      never_recover.insert(verdict.workload);
  }
  std::erase_if(task.verdicts, [&](const Verdict& verdict) {
    return verdict.property == Property::keeps_spread && never_recover.contains(verdict.workload);
  });
}

// Leaves a task that has no verdicts yet with `unknown` for each question.
void skip_task(Task& task) {
  if (!task.verdicts.empty()) return;
  for (const Question& question : std::span(task.questions).first(task.questions.size() - task.bystanders)) {
    task.verdicts.push_back({question.group->workload, task.scenario_name, question.property,
                             size_in(task.scenario, *question.group), Holds::unknown,
                             "the command was interrupted before it got to this", task.size});
  }
}

// Runs the tasks with equal shares of `budgets` times the effort's budget, and at most one budget each.
void share_among(const std::vector<Task*>& tasks, std::int64_t budgets, const Baseline& baseline,
                 Effort effort, const std::function<void(const Task&)>& on_done) {
  if (tasks.empty()) return;
  effort.budget = std::clamp<std::int64_t>(effort.budget * budgets / std::ssize(tasks), 1, effort.budget);
  // The largest tasks go first, so that no thread is left alone with a large one at the end.
  std::vector<std::pair<std::int64_t, Task*>> by_size;
  by_size.reserve(tasks.size());
  for (Task* task : tasks) by_size.emplace_back(-task->scenario.replicas(), task);
  absl::c_sort(by_size);
  std::atomic<std::size_t> next = 0;
  tbb::parallel_for(0, tbb::this_task_arena::max_concurrency(), [&](int /*thread*/) {
    for (std::size_t index = 0; (index = next++) < by_size.size();) {
      Task& task = *by_size[index].second;
      is_interrupted() ? skip_task(task) : run_task(baseline, effort, task);
      on_done(task);
    }
  });
}

bool is_all_good(const Task& task) {
  return task.exposed_bystanders.empty() && !task.scenario.procedure &&
         absl::c_all_of(task.verdicts, [](const Verdict& verdict) { return verdict.holds == Holds::always; });
}

}  // namespace

void run_tasks(const Baseline& baseline, const ForecastOptions& options, std::vector<Task>& tasks) {
  std::atomic<std::size_t> done = 0;
  const auto count = [&](const Task& /*task*/) {
    if (options.on_progress)
      options.on_progress(static_cast<double>(++done) / static_cast<double>(tasks.size()));
  };
  std::vector<Task*> main_tasks;
  std::vector<Task*> other_sizes;
  for (Task& task : tasks) {
    const bool is_large = task.scenario.participants.size() > kMostParticipantsOfSmallTask &&
                          task.scenario.disruption != Disruption::none;
    (is_large && (task.size == Size::min || task.size == Size::max) ? other_sizes : main_tasks)
        .push_back(&task);
  }
  if (std::ssize(main_tasks) > kBudgetsForAll && !options.effort.lists_ends && options.effort.follows_runs) {
    Effort first = options.effort;
    first.budget = std::max<std::int64_t>(1, first.budget / kForFirstPass);
    first.gives_odds = false;
    first.shortens_traces = false;
    share_among(main_tasks, kBudgetsForAll * kForFirstPass, baseline, first, [&](const Task& task) {
      if (is_all_good(task)) count(task);
    });
    std::erase_if(main_tasks, [](const Task* task) { return is_all_good(*task); });
  }
  share_among(main_tasks, kBudgetsForAll, baseline, options.effort, count);
  share_among(other_sizes, kBudgetsForOtherSizes, baseline, options.effort, count);
}

}  // namespace kubestow::simulate
