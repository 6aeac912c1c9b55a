#include "advise/fix/edited_input.h"

#include <absl/algorithm/container.h>

#include "manifest/reapply.h"
#include "workload/prepare.h"
#include "workload/what_if.h"

namespace kubestow::advise {

EditedInput::EditedInput(const manifest::Loader& loader, Snapshot written,
                         workload::AssumedClusterOptions assumed)
    : loader_(loader),
      written_(std::move(written)),
      assumed_(assumed),
      original_(workload::prepare(workload::with_own_pods(written_), assumed_)) {}

EditedInput EditedInput::part(absl::FunctionRef<bool(const Workload&)> is_kept) {
  // The workloads are moved aside so that only those which are kept get copied.
  std::vector<Workload> all = std::exchange(written_.workloads, {});
  Snapshot written = written_;
  absl::c_copy_if(all, std::back_inserter(written.workloads), is_kept);
  written_.workloads = std::move(all);
  written.nodes = original_.nodes;
  written.storage.provisions_any_claim = true;
  return {loader_, std::move(written), assumed_};
}

Source EditedInput::source_of(const std::string& name) const {
  for (const Workload& workload : written_.workloads) {
    if (workload.full_name() == name) return workload.source;
  }
  for (const DisruptionBudget& budget : written_.budgets) {
    if (budget.full_name() == name) return budget.source;
  }
  return {};
}

const Json* EditedInput::object(const std::string& name) {
  const Source source = source_of(name);
  if (!source.file) return nullptr;
  const auto [objects, is_new] = objects_by_file_.try_emplace(*source.file);
  if (is_new) {
    for (Json& each : manifest::objects_as_json(loader_.texts().at(*source.file), *source.file)) {
      std::string key = manifest::name_of_object(each, loader_.default_namespace());
      if (!key.starts_with("Pod/")) objects->second[std::move(key)] = std::move(each);
    }
  }
  const auto found = objects->second.find(name);
  return found != objects->second.end() ? &found->second : nullptr;
}

std::string EditedInput::template_holder_of(const std::string& workload) const {
  for (const Workload& each : original_.workloads) {
    if (each.sets.size() == 1 && !each.sets[0].paths.template_holder.empty() && each.full_name() == workload)
      return each.sets[0].paths.template_holder;
  }
  return workload;
}

bool EditedInput::has_pods(const std::string& workload) const {
  return absl::c_any_of(original_.pods,
                        [&](const auto& pod) { return !pod->synthetic && pod->workload_name() == workload; });
}

void EditedInput::substitute(Snapshot& snapshot, const std::string& name, const Json& object,
                             bool keeps_earlier_template) const {
  const Source source = source_of(name);
  Snapshot alone = loader_.read_alone(manifest::json_text(object), *source.file);
  std::vector<FieldFault>& faults = snapshot.warnings.faults();
  if (alone.workloads.empty() && alone.budgets.empty())
    throw InputError(alone.warnings.faults().back().message);
  std::erase_if(faults, [&](const FieldFault& fault) { return fault.object == name; });
  for (FieldFault& fault : alone.warnings.faults()) {
    fault.source = source;
    faults.push_back(std::move(fault));
  }
  for (DisruptionBudget& budget : snapshot.budgets) {
    if (budget.full_name() == name) budget = alone.budgets.front();
  }
  for (Workload& workload : snapshot.workloads) {
    if (workload.full_name() != name) continue;
    Workload& edited = alone.workloads.front();
    manifest::keep_server_state(workload, edited);
    for (std::size_t index = 0; index < std::min(edited.sets.size(), workload.sets.size()); ++index) {
      if (!keeps_earlier_template && !workload.sets[index].earlier_pod)
        edited.sets[index].earlier_pod.reset();
    }
    edited.input_order = workload.input_order;
    workload = std::move(edited);
  }
}

Snapshot EditedInput::snapshot(const EditedObjects& objects, const std::string& workload,
                               RolloutStage stage) const {
  Snapshot edited = workload::with_own_pods(written_);
  const std::string holder = template_holder_of(workload);
  for (const auto& [name, object] : objects) {
    const bool is_own = name == workload || name == holder;
    substitute(edited, name, object,
               has_pods(name) || (is_own && (stage == RolloutStage::applying || has_pods(workload))));
  }
  if (stage == RolloutStage::afterwards) workload::forget_deployment(edited, {workload, holder});
  return workload::prepare(std::move(edited), assumed_);
}

}  // namespace kubestow::advise
