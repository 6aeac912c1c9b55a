#include "simulate/commuting_steps.h"

#include <absl/algorithm/container.h>

#include "schedule/dependencies.h"

namespace kubestow::simulate {

CommutingSteps::CommutingSteps(StateLoader& loader)
    : layout_(loader.layout()), ends_unseen_(layout_.slot_classes.size()) {
  if (!layout_.scenario.drains()) return;
  std::vector<bool> unseen(layout_.slot_classes.size(), true);
  for (std::size_t index = 0; index < layout_.participants.size(); ++index) {
    if (loader.transitions().may_be_refused(index)) return;
    for (const std::size_t waiting : layout_.waiting_slot_classes(layout_.participants[index])) {
      const PodId pod = loader.examples()[waiting];
      if (!loader.scheduler().would_try(pod)) continue;
      if (tolerates_cordon(loader.cluster().pod(pod))) return;
      std::vector<schedule::DomainRule> domain_rules = loader.scheduler().filters(pod).domain_rules();
      if (loader.scheduler().ranking(pod).reads_anything()) return;
      loader.scheduler().ranking(pod).list_domain_rules(domain_rules);
      const schedule::PodDependencies dependencies(loader.cluster(), pod);
      for (std::size_t other = 0; other < unseen.size(); ++other) {
        const PodId leaving = loader.examples()[other];
        const auto counts_it = [&](const schedule::DomainRule& domain_rule) {
          return domain_rule.constraint == nullptr && domain_rule.counts->counts(leaving);
        };
        if (dependencies.conflict_with(leaving) == schedule::Conflict::any_node ||
            absl::c_any_of(domain_rules, counts_it))
          unseen[other] = false;
      }
    }
  }
  for (std::size_t index = 0; index < unseen.size(); ++index) {
    const bool has_identity = layout_.participants[layout_.slot_classes[index].participant].has_identities();
    ends_unseen_[index] = unseen[index] && !(layout_.scenario.procedure && has_identity);
  }
}

}  // namespace kubestow::simulate
