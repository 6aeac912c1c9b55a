#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "cli/run_options.h"

namespace kubestow::cli {
namespace {

operate::TotalBounds parse_bounds(const std::string& flag, const std::string& text) {
  constexpr std::int64_t kLargest = 1'000'000'000;
  const std::vector<std::string> parts = absl::StrSplit(text, ':');
  operate::TotalBounds bounds;
  if (parts.size() != 2 || !absl::SimpleAtoi(parts[0], &bounds.least) ||
      !absl::SimpleAtoi(parts[1], &bounds.most) || bounds.least < 0 || bounds.most < bounds.least)
    throw CLI::ValidationError(flag, "expected MIN:MAX, two whole numbers in rising order, found " + text);
  return {std::min(bounds.least, kLargest), std::min(bounds.most, kLargest)};
}

void add_total_options(CLI::App& flags, operate::AutoscaleSettings& settings) {
  const auto add = [&](const std::string& flag, std::optional<operate::TotalBounds>& bounds,
                       const char* help) {
    flags
        .add_option_function<std::string>(
            flag, [flag, &bounds](const std::string& text) { bounds = parse_bounds(flag, text); }, help)
        ->type_name("MIN:MAX");
  };
  add("--cores-total", settings.cores, "The CPU capacity of all nodes");
  add("--memory-total", settings.memory_gib, "Their memory capacity, in GiB");
  const auto read_gpus = [&settings](const std::vector<std::string>& limits) {
    for (const std::string& limit : limits) {
      const std::pair<std::string, std::string> parts = absl::StrSplit(limit, absl::MaxSplits(':', 1));
      settings.gpus[parts.first] = parse_bounds("--gpu-total, after the type", parts.second);
    }
  };
  flags
      .add_option_function<std::vector<std::string>>("--gpu-total", read_gpus,
                                                     "Their GPUs of one type; repeatable")
      ->type_name("TYPE:MIN:MAX")
      ->allow_extra_args(false);
}

void add_expander_option(CLI::App& flags, operate::RunSettings& settings) {
  const auto read = [&settings](const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (name == "priority") {
        settings.scaling.uses_priorities = true;
      } else {
        settings.flags_without_effect["--expander=" + name] = "the cheapest plan over all groups is taken";
      }
    }
  };
  flags
      .add_option_function<std::vector<std::string>>(
          "--expander", read,
          "`priority` prefers groups by Cluster Autoscaler's ConfigMap; the others have no effect")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"priority", "least-waste", "least-nodes", "most-pods", "price", "random"}));
}

void add_scale_up_options(CLI::App& flags, operate::AutoscaleSettings& settings) {
  add_duration(flags, "--scan-interval", settings.scan_interval, 1, "Between two decisions");
  flags.add_option("--expendable-pods-priority-cutoff", settings.expendable_below,
                   "Pods below it neither order nor keep a node");
  add_duration(flags, "--new-pod-scale-up-delay", settings.new_pod_delay, 0, "Younger pods order nothing");
  flags.add_option("--max-nodes-total", settings.most_nodes, "In the cluster; 0 is no limit")
      ->check(CLI::NonNegativeNumber);
  flags.add_option("--max-nodes-per-scaleup", settings.most_nodes_at_once, "In one round")
      ->check(CLI::PositiveNumber);
  flags.add_flag("--enforce-node-group-min-size", settings.enforces_min_size,
                 "Raise a group that is below its minimum");
  flags
      .add_option("--startup-taint,--ignore-taint", settings.startup_taints,
                  "A node with it is still starting; repeatable")
      ->allow_extra_args(false);
  flags
      .add_option("--startup-taint-prefix", settings.startup_taint_prefixes,
                  "The same, by the start of its key; repeatable")
      ->allow_extra_args(false);
  flags.add_option("--status-taint", settings.status_taints, "A new node is taken to lack it; repeatable")
      ->allow_extra_args(false);
  add_duration(flags, "--max-node-provision-time", settings.groups.provision_time, 1,
               "How long a new node is waited for");
  add_duration(flags, "--max-node-startup-time", settings.groups.startup_time,
               "How long a registered one may take to start; default: the provision time");
  add_duration(flags, "--initial-node-group-backoff-duration", settings.first_backoff, 1,
               "After a group's first failure");
  add_duration(flags, "--max-node-group-backoff-duration", settings.longest_backoff, 1,
               "It doubles up to this");
  add_duration(flags, "--node-group-backoff-reset-timeout", settings.backoff_reset, 0,
               "After which a failure is a first one again");
  flags
      .add_option("--ok-total-unready-count", settings.tolerated_unready,
                  "Scaling halts if more nodes than this are unready...")
      ->check(CLI::NonNegativeNumber);
  flags
      .add_option("--max-total-unready-percentage", settings.tolerated_unready_percent,
                  "...and more than this share")
      ->check(CLI::Range(0.0, 100.0));
}

void add_scale_down_options(CLI::App& flags, operate::AutoscaleSettings& settings) {
  operate::GroupOptions& groups = settings.groups;
  flags.add_flag("--scale-down-enabled", settings.scales_down, "On by default");
  flags
      .add_option("--scale-down-utilization-threshold", groups.utilization_threshold,
                  "Only a node that is not above it may go")
      ->check(CLI::Range(0.0, 1.0));
  flags
      .add_option("--scale-down-gpu-utilization-threshold", groups.gpu_utilization_threshold,
                  "The same for a node with GPUs")
      ->check(CLI::Range(0.0, 1.0));
  flags.add_flag("--ignore-daemonsets-utilization", groups.ignores_daemons, "Leave daemon pods out of that");
  flags.add_flag("--ignore-mirror-pods-utilization", settings.ignores_static_pods, "And static pods");
  flags.add_flag("--replace-with-cheaper-nodes", settings.replaces_nodes,
                 "Let one or several nodes give way to cheaper ones, however full they are");
  flags.add_flag("--scale-down-unready-enabled", settings.removes_unready, "On by default");
  add_duration(flags, "--scale-down-unneeded-time", groups.unneeded_time, 0, "Before an unneeded node goes");
  add_duration(flags, "--scale-down-unready-time", groups.unready_time, 0, "The same for an unready one");
  add_duration(flags, "--scale-down-delay-after-add", settings.delay_after_add, 0,
               "No node goes for this long after an order");
  add_duration(flags, "--scale-down-delay-after-delete", settings.delay_after_delete, 0,
               "Or after a removal");
  add_duration(flags, "--scale-down-delay-after-failure", settings.delay_after_failure, 0,
               "Or after one that failed");
  flags.add_flag("--skip-nodes-with-system-pods", settings.rules.blocks_system_pods, "On by default");
  add_duration(flags, "--blocking-system-pod-distruption-timeout", settings.system_pod_patience, 0,
               "An older system pod keeps no node");
  flags.add_flag("--skip-nodes-with-local-storage", settings.rules.blocks_local_storage, "On by default");
  flags.add_flag("--skip-nodes-with-custom-controller-pods", settings.rules.blocks_custom_controllers,
                 "On by default");
  flags.add_flag("--cordon-node-before-terminating", settings.cordons, "On by default");
  flags.add_flag("--daemonset-eviction-for-occupied-nodes", settings.evicts_daemons_when_occupied,
                 "On by default");
  flags.add_flag("--daemonset-eviction-for-empty-nodes", settings.evicts_daemons_when_empty,
                 "Off by default");
  add_duration(flags, "--node-delete-delay-after-taint", settings.delay_after_taint, 0,
               "Before a tainted node is checked again");
  add_duration(flags, "--node-deletion-delay-timeout", settings.deletion_delay, 0,
               "How long a node's delay-deletion annotations hold it");
  add_duration(flags, "--max-pod-eviction-time", settings.eviction_time, 0,
               "How long a refused eviction is repeated");
  flags
      .add_option("--max-graceful-termination-sec", settings.termination_seconds,
                  "The longest grace period of an evicted pod; default: 600")
      ->check(CLI::NonNegativeNumber);
  flags
      .add_option("--max-scale-down-parallelism,--max-empty-bulk-delete", settings.most_removals,
                  "Nodes that go at once")
      ->check(CLI::PositiveNumber);
  flags.add_option("--max-drain-parallelism", settings.most_drains, "Those of them that have pods")
      ->check(CLI::PositiveNumber);
}

}  // namespace

CLI::Option* add_provider_options(CLI::App& command, cloud::ProviderSettings& settings, bool may_simulate) {
  std::vector<std::string> names = cloud::provider_names();
  if (!may_simulate) std::erase(names, "simulated");
  CLI::Option* provider =
      command.add_option("--provider,--cloud-provider", settings.name, "Where the node groups are")
          ->check(CLI::IsMember(names));
  command
      .add_option("--node-group-auto-discovery", settings.discovery,
                  "asg:tag=KEY[=VALUE],... or clusterapi:KEY=VALUE,...; repeatable")
      ->allow_extra_args(false)
      ->needs(provider);
  command
      .add_option("--cloud-config", settings.management_kubeconfig,
                  "The kubeconfig of Cluster API's management cluster")
      ->needs(provider);
  command
      .add_flag("--clusterapi-cloud-config-authoritative", settings.is_managed_from_own_cluster,
                "Without that file, it is the cluster that this pod runs in, whatever --kubeconfig says")
      ->needs(provider);
  return provider;
}

CLI::App& add_autoscale_options(CLI::App& run, operate::RunSettings& settings) {
  CLI::App& flags =
      *run.add_option_group("Autoscaling", "Cluster Autoscaler's flags; turn one off with =false");
  flags.option_defaults()->always_capture_default();
  add_scale_up_options(flags, settings.scaling);
  add_scale_down_options(flags, settings.scaling);
  flags.add_option("--nodes", settings.provider.listed, "An Auto Scaling group, as MIN:MAX:NAME; repeatable")
      ->allow_extra_args(false);
  flags
      .add_option(
          "--cluster-autoscaler-lease", settings.scaling.rival_lease,
          "Nothing is scaled while it is held; default: cluster-autoscaler in kube-system or --namespace")
      ->type_name("NAMESPACE/NAME")
      ->check([](const std::string& name) {
        return name.find('/') == std::string::npos ? "expected NAMESPACE/NAME" : "";
      });
  flags.add_option("--leader-elect-resource-name,--lease-resource-name", settings.scaling.rival_lease_name,
                   "The name in that default");
  flags.add_flag("--write-status-configmap", settings.scaling.writes_status, "On by default");
  flags.add_option("--status-config-map-name", settings.scaling.status_name, "In --namespace");
  add_total_options(flags, settings.scaling);
  add_expander_option(flags, settings);
  return flags;
}

}  // namespace kubestow::cli
