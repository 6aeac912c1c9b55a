#include <fmt/format.h>

#include "advise/findings/kinds.h"
#include "network/models/model.h"

namespace kubestow::advise {
namespace {

std::vector<Finding> find_subnet_exhausted(CheckContext& context) {
  std::vector<Finding> findings;
  for (const auto& [stuck, count] : context.stuck_workloads(
           [](const capacity::StuckPod& each) { return each.diagnosis->subnet_is_exhausted; })) {
    std::vector<schedule::Blocker> blockers = stuck.diagnosis->blockers;
    std::erase_if(blockers, [](const schedule::Blocker& blocker) {
      return blocker.rule != schedule::BlockerRule::addresses;
    });
    findings.push_back(
        {stuck.pod->workload_name(), stuck.pod->source,
         fmt::format("{} of its pods get no address: {}", count, schedule::details_of(blockers)),
         "They never start, and more nodes in that subnet would only take more addresses.",
         std::string(network::usual_address_model(context.snapshot()).advice_for_full_subnet)});
  }
  return findings;
}

}  // namespace

const FindingKind kSubnetExhausted = {"subnet-exhausted", Severity::error,
                                      "A subnet cannot supply its nodes and their pending pods",
                                      find_subnet_exhausted};

}  // namespace kubestow::advise
