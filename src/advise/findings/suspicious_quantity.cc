#include <fmt/format.h>

#include "advise/findings/kinds.h"

namespace kubestow::advise {
namespace {

struct Doubt {
  std::string meaning;
  std::string likely;  // empty if there is no one guess
};

std::optional<Doubt> doubt_about(const std::string& resource, Quantity quantity, std::int64_t most_cores) {
  const std::int64_t thousandths = quantity.in_thousandths();
  const std::int64_t units = quantity.in_units();
  if (resource == "cpu") {
    constexpr std::int64_t kFewestMillicoresInUse = 50;
    if (units < kFewestMillicoresInUse || units <= most_cores) return std::nullopt;
    return Doubt{fmt::format("{} cores", units), units < 10'000 ? fmt::format("{}m", units) : ""};
  }
  if ((resource != "memory" && resource != "ephemeral-storage") || thousandths == 0 || units >= 100'000)
    return std::nullopt;
  // A small whole number may lack Mi or Gi, or be thousands with an "m".
  return Doubt{fmt::format("{:g} bytes", static_cast<double>(thousandths) / 1000),
               thousandths % 1000 != 0 ? fmt::format("{}Mi", thousandths) : ""};
}

// 0 for an assumed cluster, whose nodes are made to fit.
std::int64_t cores_of_largest_node(const simulate::World& world) {
  std::int64_t most = 0;
  if (world.snapshot().has_assumed_nodes()) return most;
  for (const auto& node : world.snapshot().nodes)
    most = std::max(most, node->allocatable.value_or("cpu").in_units());
  for (const capacity::Offer& offer : world.catalog().offers)
    most = std::max(most, offer.prototype.allocatable.value_or("cpu").in_units());
  return most;
}

void judge_container(const Subject& subject, std::size_t nth, std::int64_t most_cores,
                     std::vector<Finding>& findings) {
  const PodSpec& spec = subject.written();
  const bool init = nth >= spec.containers.size();
  const std::size_t position = init ? nth - spec.containers.size() : nth;
  const Container& container = (init ? spec.init_containers : spec.containers)[position];
  for (const bool limit : {false, true}) {
    for (const auto& [resource, quantity] : limit ? container.limits : container.requests) {
      // A generous cpu limit harms nothing, unless it stands for the request.
      if (limit && resource == "cpu" && container.requests.contains(resource)) continue;
      const std::optional<Doubt> doubt = doubt_about(resource, quantity, most_cores);
      if (!doubt) continue;
      findings.push_back(
          {.workload = subject.workload,
           .source = subject.source_of(PlacementField::requests, nth),
           .message = fmt::format("the {} {} of container {} is {}", resource, limit ? "limit" : "request",
                                  container.name, doubt->meaning),
           .consequence = resource == "cpu" ? "Hardly any node has so many."
                          : limit           ? "The container cannot start, or is killed at once."
                                  : "The scheduler reserves next to nothing, and overfills the node.",
           .advice =
               doubt->likely.empty() ? "Check its unit." : "Write " + doubt->likely + ", if that is meant.",
           .lead = {subject.set != nullptr ? subject.set->name : "",
                    fmt::format("/{}/{}/resources/{}/{}", init ? "initContainers" : "containers", position,
                                limit ? "limits" : "requests", resource)}});
    }
  }
}

std::vector<Finding> find_suspicious_quantity(Inspection& inspection) {
  std::vector<Finding> findings;
  const std::int64_t most_cores = cores_of_largest_node(inspection.world());
  for (const Subject& subject : inspection.subjects()) {
    const PodSpec& spec = subject.written();
    for (std::size_t nth = 0; nth < spec.containers.size() + spec.init_containers.size(); ++nth)
      judge_container(subject, nth, most_cores, findings);
  }
  return findings;
}

}  // namespace

const FindingKind kSuspiciousQuantity = {
    "suspicious-quantity", Severity::warning,
    "A request or limit is probably missing its unit, or has the wrong one", find_suspicious_quantity};

}  // namespace kubestow::advise
