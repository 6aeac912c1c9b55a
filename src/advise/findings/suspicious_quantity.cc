#include <fmt/format.h>

#include "advise/findings/kinds.h"

namespace kubestow::advise {
namespace {

// Replaces the suffix "m" by "Mi" in the quantity at this JSON pointer. Only that slip is certain enough to
// edit: a bare number could be missing any unit.
Edit correct_unit(const PodTemplateRef& pod_template, const std::string& quantity) {
  return edit_pod_spec(pod_template.spec_location(), "write Mi for m",
                       [pointer = Json::json_pointer(quantity)](Json& spec) {
                         if (pointer.back() == "cpu" || !spec.contains(pointer) || !spec[pointer].is_string())
                           return;
                         if (auto& text = spec[pointer].get_ref<std::string&>(); text.ends_with('m'))
                           text.replace(text.size() - 1, 1, "Mi");
                       });
}

// What a suspicious quantity means as written, and what its author probably meant.
struct Suspicion {
  std::string meaning;
  std::string likely;  // empty if there is no single likely correction
};

std::optional<Suspicion> suspicion_about(const std::string& resource, Quantity quantity,
                                         std::int64_t most_cores) {
  const std::int64_t thousandths = quantity.in_thousandths();
  const std::int64_t units = quantity.in_units();
  if (resource == "cpu") {
    constexpr std::int64_t kFewestMillicoresInUse = 50;
    if (units < kFewestMillicoresInUse || units <= most_cores) return std::nullopt;
    return Suspicion{fmt::format("{} cores", units), units < 10'000 ? fmt::format("{}m", units) : ""};
  }
  if ((resource != "memory" && resource != "ephemeral-storage") || thousandths == 0 || units >= 100'000)
    return std::nullopt;
  // A fraction of a byte suggests "m" for "Mi". A small whole number gets no guess, as it may lack Mi or Gi,
  // or be a multiple of 1000 with an "m".
  return Suspicion{fmt::format("{:g} bytes", static_cast<double>(thousandths) / 1000),
                   thousandths % 1000 != 0 ? fmt::format("{}Mi", thousandths) : ""};
}

// Returns the allocatable cores of the largest node, present or in a node group. Returns 0 for an assumed
// cluster, whose nodes are sized to fit the pods.
std::int64_t cores_of_largest_node(const simulate::Baseline& baseline) {
  std::int64_t most = 0;
  if (baseline.snapshot().has_assumed_nodes()) return most;
  for (const auto& node : baseline.snapshot().nodes)
    most = std::max(most, node->allocatable.value_or("cpu").in_units());
  for (const capacity::Offering& offering : baseline.catalog().offerings)
    most = std::max(most, offering.prototype.allocatable.value_or("cpu").in_units());
  return most;
}

void check_container(const PodTemplateRef& pod_template, std::size_t nth, std::int64_t most_cores,
                     std::vector<Finding>& findings) {
  const PodSpec& spec = pod_template.written();
  const bool init = nth >= spec.containers.size();
  const std::size_t position = init ? nth - spec.containers.size() : nth;
  const Container& container = (init ? spec.init_containers : spec.containers)[position];
  for (const bool limit : {false, true}) {
    for (const auto& [resource, quantity] : limit ? container.limits : container.requests) {
      // A generous cpu limit harms nothing, unless the request is missing and so defaults to the limit.
      if (limit && resource == "cpu" && container.requests.contains(resource)) continue;
      const std::optional<Suspicion> suspicion = suspicion_about(resource, quantity, most_cores);
      if (!suspicion) continue;
      findings.push_back(
          {.workload = pod_template.workload,
           .source = pod_template.source_of(PlacementField::quantity,
                                            quantity_name(container.name, limit, resource),
                                            pod_template.source_of(PlacementField::requests, nth)),
           .message = fmt::format("the {} {} of container {} is {}", resource, limit ? "limit" : "request",
                                  container.name, suspicion->meaning),
           .consequence = resource == "cpu" ? "Hardly any node has so many."
                          : limit           ? "The container cannot start, or is killed at once."
                                  : "The scheduler reserves next to nothing, and overfills the node.",
           .advice = suspicion->likely.empty() ? "Check its unit."
                                               : "Write " + suspicion->likely + ", if that is meant.",
           .rule = quantity_name(container.name, limit, resource)});
      if (pod_template.set == nullptr) continue;
      findings.back().edits.push_back(correct_unit(
          pod_template, fmt::format("/{}/{}/resources/{}/{}", init ? "initContainers" : "containers",
                                    position, limit ? "limits" : "requests", resource)));
    }
  }
}

std::vector<Finding> find_suspicious_quantity(CheckContext& context) {
  std::vector<Finding> findings;
  const std::int64_t most_cores = cores_of_largest_node(context.baseline());
  for (const PodTemplateRef& pod_template : context.templates()) {
    const PodSpec& spec = pod_template.written();
    for (std::size_t nth = 0; nth < spec.containers.size() + spec.init_containers.size(); ++nth)
      check_container(pod_template, nth, most_cores, findings);
  }
  return findings;
}

}  // namespace

const FindingKind kSuspiciousQuantity = {
    "suspicious-quantity", Severity::warning,
    "A request or limit is probably missing its unit, or has the wrong one", find_suspicious_quantity};

}  // namespace kubestow::advise
