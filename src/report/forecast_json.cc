#include "report/json.h"
#include "report/upgrade.h"

namespace kubestow::report {
namespace {

Json pod_counts_json(const simulate::PodCounts& pod_counts) {
  return {{"zones", pod_counts.zones}, {"updated", pod_counts.updated}, {"pending", pod_counts.pending}};
}

Json step_json(const simulate::TraceStep& step) {
  Json json = {{"action", name_of(step.action)},
               {"text", step.text},
               {"pod", or_null(step.pod)},
               {"node", or_null(step.node)}};
  json.update(pod_counts_json(step.after));
  if (!step.message.empty()) json["message"] = step.message;
  return json;
}

Json shortfall_json(const simulate::Shortfall& shortfall) {
  Json nodes = Json::array();
  for (const auto& [place, count] : shortfall.new_nodes)
    nodes.push_back({{"nodeGroup", place.first}, {"zone", or_null(place.second)}, {"count", count}});
  return {{"scenario", shortfall.scenario},
          {"pendingPods", shortfall.pods},
          {"podsShortOfRoom", shortfall.pods_short_of_room},
          {"cpu", amount_text("cpu", shortfall.millicores)},
          {"memory", amount_text("memory", shortfall.memory_bytes)},
          {"newNodes", std::move(nodes)}};
}

Json verdict_json(const simulate::Verdict& verdict) {
  Json json = {{"workload", verdict.workload},
               {"scenario", verdict.scenario},
               {"property", name_of(verdict.property)},
               {"holds", name_of(verdict.holds)},
               {"replicas", verdict.replicas},
               {"size", name_of(verdict.size)},
               {"basis", verdict.basis},
               {"blockers", blockers_json(verdict.blockers)},
               {"trace", Json::array()}};
  for (const simulate::TraceStep& step : verdict.trace) json["trace"].push_back(step_json(step));
  if (!verdict.trace.empty()) json["traceIsShortest"] = verdict.trace_is_shortest;
  if (verdict.runs.total > 0) json["runs"] = {{"total", verdict.runs.total}, {"held", verdict.runs.held}};
  if (verdict.ready_left) json["readyLeft"] = *verdict.ready_left;
  if (!verdict.hangs_at.empty()) json["hangsAt"] = verdict.hangs_at;
  if (verdict.ends) {
    Json& ends = json["ends"] = Json::array();
    for (const simulate::PodCounts& end : *verdict.ends) ends.push_back(pod_counts_json(end));
  }
  return json;
}

Document document_of(const simulate::Forecast& forecast, const char* kind) {
  Document document(kind);
  document.list("verdicts", forecast.verdicts, verdict_json);
  document.list("shortfalls", forecast.shortfalls, shortfall_json);
  return document;
}

}  // namespace

std::string forecast_as_json(const simulate::Forecast& forecast, const char* kind,
                             const InputSummary& input) {
  return document_of(forecast, kind).finish(input);
}

std::string upgrade_as_json(const simulate::Forecast& forecast, const advise::UpgradeAdvice& advice,
                            const simulate::Baseline& baseline, const InputSummary& input) {
  Document document = document_of(forecast, "Upgrade");
  add_upgrade_fields(document, forecast, advice, baseline);
  return std::move(document).finish(input);
}

}  // namespace kubestow::report
