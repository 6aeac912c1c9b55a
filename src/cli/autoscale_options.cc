#include "cli/run_options.h"

namespace kubestow::cli {
namespace {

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
  flags.add_option("--status-taint", settings.status_taints, "A new node is taken to lack it; repeatable")
      ->allow_extra_args(false);
  add_duration(flags, "--max-node-provision-time", settings.groups.provision_time, 1,
               "How long a new node is waited for");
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
                  "Only a node below it may go")
      ->check(CLI::Range(0.0, 1.0));
  flags
      .add_option("--scale-down-gpu-utilization-threshold", groups.gpu_utilization_threshold,
                  "The same for a node with GPUs")
      ->check(CLI::Range(0.0, 1.0));
  flags.add_flag("--ignore-daemonsets-utilization", groups.ignores_daemons, "Leave daemon pods out of that");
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
  add_duration(flags, "--max-pod-eviction-time", settings.eviction_time, 0,
               "How long a refused eviction is repeated");
  flags
      .add_option("--max-graceful-termination-sec", settings.termination_seconds,
                  "How long evicted pods are waited for; default: 600")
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
  return provider;
}

void add_autoscale_options(CLI::App& run, operate::RunSettings& settings) {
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
  flags.add_option("--expander", "No effect: the cheapest plan over all groups is taken")
      ->delimiter(',')
      ->take_all()
      ->check(CLI::IsMember({"least-waste", "least-nodes", "most-pods", "price", "random"}));
  flags.add_flag("--balance-similar-node-groups")
      ->description("No effect: of equally cheap plans, the best spread is taken");
  flags
      .add_option(
          "-v,--v,--stderrthreshold,--balancing-ignore-label,--leader-elect-resource-lock,--leader-elect-"
          "renew-deadline,--leader-elect-retry-period",
          "No effect")
      ->take_all();
  flags.add_flag("--logtostderr,--write-status-configmap,--aws-use-static-instance-list")
      ->description("No effect");
}

}  // namespace kubestow::cli
