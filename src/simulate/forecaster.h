#pragma once

#include <string>
#include <vector>

#include "simulate/task.h"

namespace kubestow::simulate {

// Builds the scenarios and questions of one forecast as tasks, runs them, and gathers their verdicts.
class Forecaster {
 public:
  Forecaster(const Baseline& baseline, const ForecastOptions& options);

  // Whether a rollout's scenario has the other workloads that lack replicas. Without them, a run is one in
  // which their pods are scheduled only afterwards.
  enum class Others : bool { wait, take_part };
  void add_rollouts(Others others = Others::take_part);
  // The number of replicas in the scenarios of all the tasks so far.
  [[nodiscard]] std::int64_t simulated_replicas() const;
  // Adds the tasks for one outage, drain or upgrade. `base` has no participants yet. A group becomes one if
  // it has a pod on a disrupted node, is not steady or has no ready pod. Any other group keeps its pods where
  // they are, unless they are preempted, in which case verify() adds it.
  void add_disruption(const std::string& scenario_name, const Scenario& base);
  Forecast run() &&;

 private:
  [[nodiscard]] bool is_asked(const ReplicaGroup& group) const;
  [[nodiscard]] bool is_asked(Property property) const;
  [[nodiscard]] bool has_spread_to_judge(const ReplicaGroup& group) const;
  [[nodiscard]] Size kind_of_size(const ReplicaGroup& group, int size) const;
  [[nodiscard]] int size_of(const ReplicaGroup& group) const;
  [[nodiscard]] std::vector<int> other_sizes(const ReplicaGroup& group) const;
  [[nodiscard]] bool is_disrupted(const Pod& pod, const Scenario& base) const;
  [[nodiscard]] bool may_use(const ReplicaGroup& group, const schedule::NodeSet& nodes) const;
  [[nodiscard]] bool is_unrelated(const ReplicaGroup& other, const ReplicaGroup& group) const;
  void add_questions(Task after, const std::vector<const ReplicaGroup*>& replica_groups,
                     const std::vector<const ReplicaGroup*>& bystanders);
  void add(Task task);

  const Baseline& baseline_;
  const ForecastOptions& options_;
  // The groups that are not steady, which take part in every scenario. They are in the order of
  // Baseline::replica_groups(), and so sorted by address.
  std::vector<const ReplicaGroup*> unsteady_;
  std::vector<std::size_t> components_;  // see related_groups.h; empty unless the cluster is assumed
  std::vector<Task> tasks_;
};

}  // namespace kubestow::simulate
