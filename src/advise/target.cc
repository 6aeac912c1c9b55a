#include "advise/target.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "model/spelling.h"

namespace kubestow::advise {
namespace {

std::string normal_kind(const std::string& written) {
  static const Labels kShortNames = {{"po", "pod"},
                                     {"pods", "pod"},
                                     {"deploy", "deployment"},
                                     {"sts", "statefulset"},
                                     {"ds", "daemonset"},
                                     {"rs", "replicaset"},
                                     {"cj", "cronjob"},
                                     {"rc", "replicationcontroller"},
                                     {"pdb", "poddisruptionbudget"}};
  const std::string kind = absl::AsciiStrToLower(written.substr(0, written.find('.')));
  return kShortNames.value_or(kind, kind);
}

bool is_kind(const std::string& normal, const std::string& kind) {
  const std::string singular = absl::AsciiStrToLower(kind);
  return normal == singular || normal == singular + "s" || normal == singular + "es";
}

}  // namespace

Target::Target(const std::string& name, const std::string& ns, const Snapshot& snapshot)
    : kind_("pod"), name_(name), ns_(ns) {
  if (const std::size_t slash = name.find('/'); slash != std::string::npos) {
    kind_ = normal_kind(name.substr(0, slash));
    name_ = name.substr(slash + 1);
  } else if (absl::c_none_of(snapshot.pods, [&](const auto& pod) { return covers(*pod); })) {
    for (const Workload& workload : snapshot.workloads) {
      if (workload.name == name && workload.topmost && (kind_ == "pod" || workload.ns == ns))
        kind_ = absl::AsciiStrToLower(workload.kind);
    }
  }
  std::string elsewhere;
  for (const auto& pod : snapshot.pods) {
    if (covers(*pod)) return;
    if (covers_in_any_namespace(*pod)) elsewhere = pod->ns;
  }
  for (const Workload& workload : snapshot.workloads) {
    if (!is(workload.kind, workload.name)) continue;
    if (workload.ns == ns) return;
    elsewhere = workload.ns;
  }
  std::vector<std::string> known;
  for (const Workload& workload : snapshot.workloads) {
    if (!workload.owner)
      known.push_back(fmt::format("{}/{}{}", absl::AsciiStrToLower(workload.kind), workload.name,
                                  workload.ns == ns ? "" : " -n " + workload.ns));
  }
  throw InputError(fmt::format(
      "the input has no {} in namespace {}{}",
      name == name_ ? "pod or workload " + name : kind_ + "/" + name_, ns,
      elsewhere.empty()
          ? hint_at_nearest(name == name_ ? "deployment/" + name : kind_ + "/" + name_, std::move(known))
          : "; try -n " + elsewhere));
}

bool Target::is(const std::string& kind, const std::string& name) const {
  return name == name_ && is_kind(kind_, kind);
}

bool names_object(const std::string& written, const std::string& object) {
  const std::vector<std::string> asked = absl::StrSplit(written, '/');
  const std::vector<std::string> parts = absl::StrSplit(object, '/');
  return written == object || (asked.back() == parts.back() && asked.size() <= parts.size() &&
                               (asked.size() < 2 || is_kind(normal_kind(asked[0]), parts[0])) &&
                               (asked.size() < 3 || asked[1] == parts[1]));
}

bool Target::is_workload(const std::string& workload) const {
  const std::vector<std::string> parts = absl::StrSplit(workload, absl::MaxSplits('/', 2));
  return parts.size() == 3 && parts[1] == ns_ && is(parts[0], parts[2]);
}

std::function<bool(const simulate::ReplicaGroup&)> Target::replica_group_filter() const {
  return [target = *this](const simulate::ReplicaGroup& group) {
    return target.is_workload(group.workload) ||
           absl::c_any_of(group.pods, [&](const PodPtr& pod) { return target.covers(*pod); });
  };
}

bool Target::covers_in_any_namespace(const Pod& pod) const {
  return is("Pod", pod.name) || is(pod.workload.kind, pod.workload.name) ||
         is(pod.owner.kind, pod.owner.name);
}

}  // namespace kubestow::advise
