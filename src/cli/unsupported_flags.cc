#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "cli/run_options.h"

namespace kubestow::cli {
namespace {

// Flags of Cluster Autoscaler 1.30 to 1.36 that share one reason for not being supported.
struct UnsupportedFlags {
  const char* names;  // separated by spaces
  const char* reason;
  // If this is null, any value is accepted and has no effect. Otherwise only this value is, because ignoring
  // another would break a promise that the flag makes.
  const char* only_value = nullptr;
};

const std::initializer_list<UnsupportedFlags> kUnsupportedFlags = {
    {"balance-similar-node-groups balancing-ignore-label balancing-label memory-difference-ratio "
     "max-free-difference-ratio max-allocatable-difference-ratio",
     "of equally cheap plans, the one with the best spread is taken"},
    {"estimator max-binpacking-time max-nodegroup-binpacking-duration fastpath-binpacking-enabled force-ds "
     "parallel-scale-up salvo-scale-up salvo-scale-up-budget predicate-parallelism "
     "cluster-snapshot-parallelism scaleup-simulation-for-skipped-node-groups-enabled "
     "scale-from-unschedulable enable-csi-node-aware-scheduling node-info-cache-expire-time",
     "all groups are planned at once, with their DaemonSets and volume limits, by kubestow's own model"},
    {"scale-down-non-empty-candidates-count scale-down-candidates-pool-ratio parallel-drain "
     "scale-down-candidates-pool-min-count scale-down-simulation-timeout unremovable-node-recheck-timeout "
     "node-deletion-batcher-interval dynamic-node-delete-delay-after-taint-enabled "
     "scale-down-delay-type-local",
     "each scan tries every empty node and up to 40 others, and the delays apply to the whole cluster"},
    {"max-bulk-soft-taint-count max-bulk-soft-taint-time node-deletion-candidate-ttl",
     "unneeded nodes get no soft taint"},
    {"force-delete-unregistered-nodes force-delete-failed-nodes", "no group is taken below its minimum"},
    {"frequent-loops-enabled bypassed-scheduler-names enable-proactive-scaleup pod-injection-limit",
     "nodes are ordered at the first scan after a scheduler has marked a pod unschedulable"},
    {"enable-dynamic-resource-allocation", "a pod with resource claims orders no node, and keeps its own"},
    {"v vmodule logtostderr alsologtostderr stderrthreshold legacy-stderr-threshold-behavior logging-format "
     "log-flush-frequency log-file log-dir log-file-max-size log-backtrace-at add-dir-header one-output "
     "skip-headers skip-log-headers log-json-info-buffer-size log-json-split-stream "
     "log-text-info-buffer-size log-text-split-stream record-duplicated-events",
     "the log is always JSON on standard error, and a lasting condition gets one Event"},
    {"emit-per-nodegroup-metrics node-removal-latency-tracking-enabled profiling debugging-snapshot-enabled "
     "max-node-skip-eval-time-tracker-enabled max-inactivity max-failing-time max-startup-time",
     "kubestow has metrics and health checks of its own"},
    {"leader-elect-resource-lock leader-elect-renew-deadline leader-elect-retry-period "
     "leader-elect-resource-namespace",
     "each mode has a Lease in --namespace, timed by --leader-elect-lease-duration"},
    {"kube-api-content-type kube-client-burst kube-client-qps user-agent feature-gates",
     "it configures a Go library that kubestow does not use"},
    {"aws-use-static-instance-list", "a built-in table is used, and EC2 is asked about other types"},
    {"cluster-name regional gce-concurrent-refreshes gce-mig-instances-min-refresh-wait-time "
     "gce-expander-ephemeral-storage-support bulk-mig-instances-listing-enabled async-node-groups "
     "max-autoprovisioned-node-group-count cloud-provider-gce-lb-src-cidrs "
     "cloud-provider-gce-l7lb-src-cidrs",
     "it is for other cloud providers"},
    {"provisioning-request-initial-backoff-time provisioning-request-max-backoff-time "
     "provisioning-request-max-backoff-cache-size check-capacity-batch-processing "
     "check-capacity-processor-instance check-capacity-provisioning-request-max-batch-size "
     "check-capacity-provisioning-request-batch-timebox capacity-buffer-pod-dry-run-enabled",
     "ProvisioningRequests and CapacityBuffers are not read"},
    {"enable-provisioning-requests capacity-buffer-controller-enabled capacity-buffer-pod-injection-enabled "
     "capacity-quotas-enabled",
     "ProvisioningRequests, CapacityBuffers and CapacityQuotas are not read", "false"},
    {"node-autoprovisioning-enabled", "kubestow creates no node groups", "false"},
    {"scale-up-from-zero", "nodes are ordered even while none is ready", "true"},
    {"min-replica-count", "use a PodDisruptionBudget to keep a small workload's pods in place", "0"},
    {"drain-priority-config", "pods are evicted one at a time, within --max-graceful-termination-sec", ""},
    {"allowed-scheduler-names", "the pods of every scheduler that is modelled order nodes", ""},
    {"grpc-expander-cert grpc-expander-url", "use --expander=priority, or a NodeGroup's hourlyCost", ""},
    {"scheduler-config-file", "give the KubeSchedulerConfiguration with -f", ""},
    {"kubernetes", "give the server in --kubeconfig", ""},
};

}  // namespace

void add_unsupported_autoscaler_flags(CLI::App& flags, operate::RunSettings& settings) {
  for (const UnsupportedFlags& row : kUnsupportedFlags) {
    for (const absl::string_view name : absl::StrSplit(row.names, ' ')) {
      const std::string flag = "--" + std::string(name);
      const auto note = [flag, &row, &settings](const CLI::results_t& values) {
        if (row.only_value == nullptr) {
          settings.flags_without_effect[flag] = row.reason;
        } else if (values.back() != row.only_value) {
          throw CLI::ValidationError(flag, std::string("this is not supported: ") + row.reason);
        }
        return true;
      };
      // Kubernetes programs read an underscore in a flag as a hyphen, and klog documents its flags that way.
      const std::string with_underscores = "--" + absl::StrReplaceAll(name, {{"-", "_"}});
      std::string spellings = name == "v" ? "-v,--v" : flag;
      if (with_underscores != flag) spellings += "," + with_underscores;
      // A switch may come with or without a value.
      flags.add_option(spellings, note)->expected(0, 1)->group("");
    }
  }
}

}  // namespace kubestow::cli
