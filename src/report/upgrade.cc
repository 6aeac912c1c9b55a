#include "report/upgrade.h"

#include <fmt/format.h>

#include <map>

namespace kubestow::report {
namespace {

Json outline_json(const simulate::UpgradeOutline& outline, const simulate::Baseline& baseline) {
  const simulate::Procedure& procedure = *outline.procedure;
  Json held = Json::array();
  for (const auto& [node, reason] : procedure.held_nodes)
    held.push_back({{"node", baseline.node(node).name}, {"reason", reason}});
  Json subnets = Json::array();
  for (const auto& subnet : outline.measures.subnets)
    subnets.push_back({{"name", subnet.name},
                       {"available", subnet.available},
                       {"fewestAvailable", subnet.fewest_available}});
  return {{"name", procedure.group.name},
          {"strategy", name_of(procedure.strategy)},
          {"nodes", procedure.group.nodes.size()},
          {"maxSurge", procedure.max_surge},
          {"maxUnavailable", procedure.max_unavailable},
          {"finishes", name_of(outline.finishes)},
          {"heldNodes", std::move(held)},
          {"peakNodes", outline.measures.peak_nodes},
          {"subnets", std::move(subnets)},
          {"moves",
           {{"possible", procedure.most_moves},
            {"seen", outline.measures.most_moves},
            {"runs", outline.measures.runs}}}};
}

Json remedy_json(const advise::UpgradeRemedy& remedy) {
  Json json = {{"workload", remedy.workload},          {"scenario", remedy.group},
               {"property", name_of(remedy.property)}, {"summary", remedy.summary},
               {"holds", name_of(remedy.holds)},       {"tradeoffs", remedy.tradeoffs}};
  if (remedy.runs.total > 0) json["runs"] = {{"total", remedy.runs.total}, {"held", remedy.runs.held}};
  if (remedy.budget) json["budget"] = remedy.budget->full_name();
  if (remedy.replicas) json["replicas"] = *remedy.replicas;
  if (remedy.max_surge) json["maxSurge"] = *remedy.max_surge;
  if (remedy.rebalancing_evictions > 0) json["evictions"] = remedy.rebalancing_evictions;
  return json;
}

std::string times(int count) { return count == 1 ? "once" : fmt::format("{} times", count); }

}  // namespace

std::string procedure_phrase(const simulate::Procedure& procedure) {
  const bool adds_up = procedure.strategy == simulate::UpgradeStrategy::gke;
  return fmt::format(
      "{}, {}, {}{} at a time",
      procedure.strategy == simulate::UpgradeStrategy::in_place ? "in place" : procedure.provider,
      counted(procedure.group.nodes.size(), "node"),
      procedure.max_surge > 0 ? fmt::format("surge {}, ", procedure.max_surge) : "",
      procedure.max_unavailable + (adds_up ? procedure.max_surge : 0));
}

std::vector<Span> sentences_of(const simulate::UpgradeOutline& outline, const simulate::Baseline& baseline) {
  const simulate::Procedure& procedure = *outline.procedure;
  std::map<std::string, std::vector<std::string>> held;
  for (const auto& [node, reason] : procedure.held_nodes) held[reason].push_back(baseline.node(node).name);
  std::vector<Span> sentences;
  sentences.reserve(held.size() + 1);
  for (const auto& [reason, nodes] : held)
    sentences.push_back(
        {fmt::format("{} {} not replaced: {}.", some_of(nodes), nodes.size() == 1 ? "is" : "are", reason),
         Tone::bad});
  // An upgrade that was interrupted before it began has no measures.
  if (procedure.held_nodes.size() == procedure.group.nodes.size() || outline.measures.peak_nodes == 0)
    return sentences;
  std::string text = fmt::format("The cluster peaks at {}", counted(outline.measures.peak_nodes, "node"));
  for (const auto& subnet : outline.measures.subnets)
    text += fmt::format(", subnet {} falls from {} free addresses to {}", subnet.name, subnet.available,
                        subnet.fewest_available);
  text += ".";
  if (outline.measures.most_moves > 0)
    text += fmt::format(" A pod moved up to {} in {}; the procedure could move it {}.",
                        times(outline.measures.most_moves), counted(outline.measures.runs, "run"),
                        times(procedure.most_moves));
  sentences.push_back({std::move(text), Tone::faint});
  return sentences;
}

std::string sentence_of(const advise::UpgradeRemedy& remedy) {
  const std::string outcome =
      remedy.holds == simulate::Holds::always
          ? "is always"
          : fmt::format("held in {} of {}", remedy.runs.held, counted(remedy.runs.total, "run"));
  return fmt::format("{}: then {} {}{}{}", remedy.summary, name_of(remedy.property), outcome,
                     remedy.tradeoffs.empty() ? "" : ", but ", fmt::join(remedy.tradeoffs, " and "));
}

void add_upgrade_fields(Document& document, const simulate::Forecast& forecast,
                        const advise::UpgradeAdvice& advice, const simulate::Baseline& baseline) {
  int peak_nodes = 0;
  for (const simulate::UpgradeOutline& outline : forecast.upgrades)
    peak_nodes = std::max(peak_nodes, outline.measures.peak_nodes);
  document.field("peakNodes", peak_nodes);
  document.list("groups", forecast.upgrades,
                [&](const simulate::UpgradeOutline& outline) { return outline_json(outline, baseline); });
  document.list("remedies", advice.remedies, remedy_json);
}

}  // namespace kubestow::report
