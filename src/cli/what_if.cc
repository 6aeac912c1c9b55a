#include "cli/what_if.h"

#include <absl/algorithm/container.h>
#include <absl/strings/numbers.h>

#include <CLI/CLI.hpp>

#include "advise/target.h"
#include "cli/hidden_findings.h"
#include "manifest/patches.h"
#include "model/limits.h"
#include "workload/new_types.h"
#include "workload/what_if.h"

namespace kubestow::cli {
namespace {

// Returns the N of NAME=N, or nothing if the text has another form.
std::optional<int> size_in(const std::string& scale) {
  const std::size_t equals = scale.rfind('=');
  int size = 0;
  const bool is_valid = equals != std::string::npos && equals > 0 &&
                        absl::SimpleAtoi(scale.substr(equals + 1), &size) && size >= 0 &&
                        size <= limit::kReplicas;
  return is_valid ? std::optional(size) : std::nullopt;
}

std::map<std::string, int> sizes_of(const Options& options, Snapshot& snapshot) {
  std::map<std::string, int> sizes;
  for (const std::string& scale : options.scales) {
    if (const std::optional<int> size = size_in(scale)) {
      const std::string name = scale.substr(0, scale.rfind('='));
      const advise::Target target(name, options.ns, snapshot);
      const auto workload = absl::c_find_if(
          snapshot.workloads, [&](const Workload& each) { return target.is_workload(each.full_name()); });
      if (workload == snapshot.workloads.end())
        throw InputError(name + " is no workload of the input, so it cannot be scaled");
      sizes[workload->full_name()] = *size;
      continue;
    }
    if (snapshot.hpas.empty())
      throw InputError("--scale " + scale + " needs a HorizontalPodAutoscaler in the input");
    for (const Hpa& hpa : snapshot.hpas)
      sizes[hpa.workload] = scale == "max" ? hpa.max_replicas : hpa.min_replicas;
  }
  return sizes;
}

}  // namespace

void add_what_if_options(CLI::App& command, Options& options) {
  command
      .add_option("--scale", options.scales,
                  "Resize one workload, or put every autoscaled one at its bound; repeats")
      ->allow_extra_args(false)
      ->type_name("NAME=N|max|min")
      ->check([](const std::string& scale) -> std::string {
        return scale == "max" || scale == "min" || size_in(scale)
                   ? ""
                   : "must be max, min, or a name and a size, such as deployment/web=12";
      });
  command
      .add_option("--patch", options.patches,
                  "Partial objects to merge into the input, as kustomize does; repeats")
      ->allow_extra_args(false)
      ->type_name("FILE");
}

void add_new_types_option(CLI::App& command, Options& options) {
  const auto read = [&options](const std::vector<std::string>& pairs) {
    for (const std::string& pair : pairs) {
      const std::size_t equals = pair.find('=');
      if (equals == std::string::npos)
        throw CLI::ValidationError("--replace-nodes", "must be GROUP=TYPE, such as workers=m7g.xlarge");
      options.new_types[pair.substr(0, equals)] = pair.substr(equals + 1);
    }
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--replace-nodes", read, "The group's nodes give way to this instance type; repeats")
      ->allow_extra_args(false)
      ->type_name("GROUP=TYPE");
}

Snapshot finish_with_changes(manifest::Loader& loader, const Options& options) {
  const std::set<std::string> patched = manifest::load_patches(loader, options.patches);
  Snapshot snapshot = loader.finish();
  if (options.run.kubernetes_version)
    snapshot.note_version(*options.run.kubernetes_version, VersionSource::flag);
  snapshot.accepted_findings = accepted_findings(options);
  std::set<std::string> rolled_out;
  for (const Workload& workload : snapshot.workloads) {
    if (options.command != Command::rollout && patched.contains(workload.full_name()) &&
        absl::c_any_of(workload.sets, [](const PodSet& set) { return set.earlier_pod.has_value(); }))
      rolled_out.insert(workload.full_name());
  }
  workload::forget_deployment(snapshot, rolled_out);
  // The commands that give verdicts follow every way in which a controller could scale down.
  const bool gives_verdicts = options.command >= Command::rollout && options.command <= Command::upgrade;
  workload::resize(snapshot, sizes_of(options, snapshot), !gives_verdicts);
  workload::change_instance_types(snapshot, options.new_types);
  return snapshot;
}

}  // namespace kubestow::cli
