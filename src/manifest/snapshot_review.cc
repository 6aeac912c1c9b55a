// The part of SnapshotBuilder that serves Loader::Purpose::review: it keeps the faults of objects for
// `check`, and reads the annotations that silence findings.

#include <absl/algorithm/container.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "manifest/snapshot_builder.h"
#include "manifest/workloads.h"

namespace kubestow::manifest {
namespace {

// Adds the codes of each `kubestow.dev/ignore` annotation in the value. That is the object's own, and those
// of its pod templates, wherever its kind keeps them.
void add_ignored_codes(Value value, int levels, std::vector<std::string>& codes) {
  if (value.key() == "annotations" && value.type() == ValueType::map) {
    const std::vector<std::string> listed =
        absl::StrSplit(value["kubestow.dev/ignore"].string(), absl::ByAnyChar(", \n"), absl::SkipEmpty());
    codes.insert(codes.end(), listed.begin(), listed.end());
  } else if (levels > 0 && (value.type() == ValueType::map || value.type() == ValueType::list)) {
    for (const Value child : value.type() == ValueType::map ? value.fields() : value.items())
      add_ignored_codes(child, levels - 1, codes);
  }
}

}  // namespace

void SnapshotBuilder::record_faults(Value object, const ObjectType& type) {
  SnapshotBuilder scratch(default_namespace_, purpose_, kinds_);
  const std::vector<InputError> errors = object.faults_found_by([&] { scratch.read_object(object, type); });
  std::vector<FieldFault>& faults = warnings().faults();
  absl::c_move(scratch.warnings().faults(), std::back_inserter(faults));
  for (const InputError& error : errors) faults.push_back({error.source(), error.cause()});
  absl::c_move(scratch.snapshot_.workloads, std::back_inserter(snapshot_.rejected_workloads));
}

void SnapshotBuilder::review_object(Value object, const ObjectType& type) {
  std::vector<FieldFault>& faults = warnings().faults();
  const std::size_t known = faults.size();
  const bool is_workload =
      is_built_in_workload(type.group, type.kind) || kinds_.find(type.group, type.kind) != nullptr;
  const bool has_rules = is_workload || type.kind == "Pod" || type.kind == "PodDisruptionBudget";
  try {
    read_object(object, type);
    note_overlay(object, type);
  } catch (const LimitError&) {
    throw;  // A limit of kubestow's is no fault of the object, so it must not become a finding.
  } catch (const InputError&) {
    if (!has_rules) throw;
    const Metadata metadata = read_metadata(object);
    faults.resize(known);
    record_faults(object, type);
    warnings().add(object.source(), fmt::format("{}/{}/{} cannot be read, so nothing else is checked for it",
                                                type.kind, metadata.ns, metadata.name));
  }
  const Value metadata = object["metadata"];
  constexpr int kDeepestTemplate = 6;
  std::vector<std::string> codes;
  add_ignored_codes(metadata["annotations"], 0, codes);
  if (is_workload) add_ignored_codes(object["spec"], kDeepestTemplate, codes);
  if (faults.size() == known && codes.empty()) return;
  const std::string ns =
      metadata["namespace"].text().empty() ? default_namespace_ : metadata["namespace"].string();
  const std::string name =
      fmt::format("{}/{}{}", type.kind, has_rules ? ns + "/" : "", metadata["name"].text());
  if (!codes.empty()) snapshot_.silenced_codes[name] = std::move(codes);
  for (FieldFault& fault : std::span(faults).subspan(known)) fault.object = name;
  // An API server has accepted this object, so its unknown fields come from a newer Kubernetes and are not
  // faults.
  if (metadata["uid"] && metadata["creationTimestamp"])
    faults.erase(std::remove_if(faults.begin() + static_cast<std::ptrdiff_t>(known), faults.end(),
                                [](const FieldFault& fault) { return !fault.field.empty(); }),
                 faults.end());
}

}  // namespace kubestow::manifest
