#include "model/pod.h"

namespace kubestow::inline model {

std::string take_pin(PodSpec& spec) {
  std::optional<NodeSelector>& required = spec.node_affinity.required;
  if (!required || required->terms.size() != 1 || required->terms[0].name.size() != 1) return {};
  std::string node = required->terms[0].name[0].values.front();
  if (*required != NodeSelector::named(node) || spec.has_hard_spread()) return {};
  required.reset();
  return node;
}

std::vector<ClaimUse> claim_uses(const std::string& pod_name, const std::vector<std::string>& claims,
                                 const std::vector<VolumeClaim>& ephemeral) {
  std::vector<ClaimUse> uses;
  uses.reserve(claims.size() + ephemeral.size());
  for (const std::string& name : claims) uses.push_back({name, nullptr});
  for (const VolumeClaim& claim : ephemeral) {
    uses.push_back({pod_name + "-" + claim.name, std::make_shared<const VolumeClaim>(claim)});
  }
  return uses;
}

}  // namespace kubestow::inline model
