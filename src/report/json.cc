#include "report/json.h"

#include "machines/platforms.h"
#include "report/json_document.h"

namespace kubestow::report {
namespace {

// Returns an empty object with capacity reserved. An ordered JSON object copies all its fields whenever it
// grows, which is noticeable in a list of 100,000 objects.
Json object_with_room_for(std::size_t fields) {
  Json json = Json::object();
  json.get_ref<Json::object_t&>().reserve(fields);
  return json;
}

Json placement_json(const capacity::Placement& placement) {
  Json json = object_with_room_for(4);
  json["pod"] = placement.pod->full_name();
  json["workload"] = placement.pod->workload_name();
  json["node"] = placement.node->name;
  json["zone"] = or_null(placement.node->zone());
  return json;
}

Json stuck_json(const capacity::StuckPod& stuck) {
  return {{"pod", stuck.pod->full_name()},
          {"workload", stuck.pod->workload_name()},
          {"message", stuck.diagnosis->message},
          {"blockers", blockers_json(stuck.diagnosis->blockers)}};
}

Json spread_json(const advise::WorkloadSpread& spread) {
  Json json = object_with_room_for(3);
  json["workload"] = spread.workload;
  json["replicas"] = spread.replicas;
  Json& zones = json["zones"] = Json::object();
  for (const auto& [zone, count] : spread.zones) zones[zone] = count;
  return json;
}

Json new_node_json(const capacity::NewNode& added) {
  return {{"name", added.node->name},
          {"nodeGroup", added.group},
          {"zone", or_null(added.node->zone())},
          {"subnet", or_null(added.subnet)},
          {"instanceType", or_null(added.node->labels.value_or(label::kInstanceType))},
          {"capacityType", machines::capacity_type_of(*added.node)},
          {"hourlyCost", capacity::in_currency(added.cost)}};
}

// The nodes that --replace-nodes retires come before those of the steps.
Json steps_json(const capacity::Plan& plan) {
  std::size_t next = plan.scale_down.removed.size();
  for (const capacity::ScaleDownStep& step : plan.scale_down.steps) next -= step.removed;
  Json steps = Json::array();
  for (const capacity::ScaleDownStep& step : plan.scale_down.steps) {
    Json& json = steps.emplace_back(Json{{"add", Json::array()},
                                         {"remove", Json::array()},
                                         {"evictions", step.evictions},
                                         {"saving", capacity::in_currency(step.saving)}});
    for (const capacity::NewNode& added : step.added) json["add"].push_back(added.node->name);
    for (std::size_t count = 0; count < step.removed; ++count)
      json["remove"].push_back(plan.scale_down.removed[next++].node->name);
  }
  return steps;
}

Json node_verdict_json(const advise::NodeVerdict& verdict) {
  Json scores = Json::object();
  for (std::size_t plugin = 0; verdict.scores && plugin < kScorePluginNames.size(); ++plugin) {
    if (const auto score = verdict.scores->weighted.values[plugin])
      scores[std::string(kScorePluginNames[plugin])] = *score;
  }
  return {{"name", verdict.name},
          {"feasible", verdict.scores.has_value()},
          {"scores", std::move(scores)},
          {"total", verdict.scores ? verdict.scores->total : 0},
          {"reasons", verdict.reasons}};
}

Json subnet_json(const capacity::SubnetUse& subnet) {
  return {{"name", subnet.name},
          {"zone", subnet.zone},
          {"availableBefore", subnet.available_before},
          {"availableAfter", subnet.available_after},
          {"morePods", subnet.more_pods}};
}

}  // namespace

std::string plan_as_json(const capacity::Plan& plan, const std::vector<advise::WorkloadSpread>& spreads,
                         const InputSummary& input, const ReadTimings& timings) {
  Document document("Plan");
  document.list("placements", plan.placements, placement_json);
  document.list("pending", plan.pending, stuck_json);
  document.list("preempted", plan.preempted,
                [](const capacity::Placement& victim) { return Json(victim.pod->full_name()); });
  document.list("newNodes", plan.new_nodes, new_node_json);
  document.list("removedNodes", plan.scale_down.removed,
                [](const capacity::RemovedNode& each) { return Json(each.node->name); });
  std::vector<capacity::Placement> evictions;
  for (const capacity::RemovedNode& each : plan.scale_down.removed) {
    for (const PodPtr& pod : each.evictions) evictions.push_back({pod, each.node});
  }
  document.list("evictions", evictions, [](const capacity::Placement& each) {
    return Json{{"pod", each.pod->full_name()}, {"node", each.node->name}};
  });
  document.list("keptNodes", plan.scale_down.kept, [](const capacity::KeptNode& each) {
    return Json{{"name", each.node->name},
                {"reason", each.reason},
                {"kind", name_of(each.kind)},
                {"hourlyCost", capacity::in_currency(each.cost)}};
  });
  document.field("steps", steps_json(plan));
  Json cost = {{"current", capacity::in_currency(plan.current_cost)},
               {"added", capacity::in_currency(plan.cost)},
               {"lowerBound", capacity::in_currency(plan.lower_bound)},
               {"removed", capacity::in_currency(plan.saving())},
               {"isIndicative", plan.has_list_prices}};
  if (plan.total_lower_bound) cost["lowerBoundTotal"] = capacity::in_currency(*plan.total_lower_bound);
  document.field("cost", cost);
  document.list("workloads", spreads, spread_json);
  document.list("subnets", plan.subnets, subnet_json);
  if (timings) {
    const Timings spent = timings();
    document.field("timings", {{"loadSeconds", spent.load_seconds},
                               {"indexSeconds", spent.index_seconds},
                               {"scheduleSeconds", spent.schedule_seconds},
                               {"totalSeconds", spent.total_seconds}});
  }
  return std::move(document).finish(input);
}

std::string rebalancing_as_json(const advise::Rebalancing& rebalancing, const InputSummary& input) {
  Document document("Rebalance");
  document.list("moves", rebalancing.moves, [](const advise::Relocation& move) {
    return Json{{"pod", move.pod->full_name()},
                {"workload", move.pod->workload_name()},
                {"from", move.from->name},
                {"to", move.to->name},
                {"landings", move.destinations.size()}};
  });
  document.list("workloads", rebalancing.spreads, spread_json);
  document.list("left", rebalancing.left, [](const advise::LeftSkewed& each) {
    return Json{{"workload", each.workload}, {"reason", each.reason}};
  });
  return std::move(document).finish(input);
}

std::string explanation_as_json(const advise::Explanation& explanation, const InputSummary& input) {
  Document document("Explanation");
  document.list("pods", explanation.stuck, [&](const capacity::StuckPod& stuck) {
    const advise::Advice& advice =
        *explanation.advice[static_cast<std::size_t>(&stuck - explanation.stuck.data())];
    Json json = stuck_json(stuck);
    json.update({{"causes", blockers_json(advice.blockers)},
                 {"newNodeHelps", advice.new_node_helps},
                 {"remedies", Json::array()}});
    for (const advise::Remedy& remedy : advice.remedies)
      json["remedies"].push_back(
          {{"summary", remedy.summary}, {"podsPlaced", remedy.pods_placed}, {"podsStuck", advice.pods}});
    return json;
  });
  if (const std::optional<advise::Decision>& decision = explanation.decision) {
    document.list("nodes", decision->nodes, node_verdict_json);
    document.field("message", decision->message);
    document.list("preemption", decision->preemption, [](const advise::PreemptionChoice& choice) {
      return Json{{"node", choice.node}, {"victims", choice.victims}};
    });
  }
  return std::move(document).finish(input);
}

}  // namespace kubestow::report
