#pragma once

#include <chrono>
#include <string>

#include "cloud/provider.h"
#include "model/version.h"
#include "workload/eviction.h"

namespace kubestow::operate {

// The autoscaling flags that a node group can override for itself with tags or annotations.
struct GroupOptions {
  double utilization_threshold = 0.5;
  double gpu_utilization_threshold = 0.5;
  bool ignores_daemons = false;  // whether utilisation leaves out DaemonSet pods
  std::chrono::seconds unneeded_time{600};
  std::chrono::seconds unready_time{1200};
  std::chrono::seconds provision_time{900};
  // How long a registered node may take to start. If this is not set, the provision time applies.
  std::optional<std::chrono::seconds> startup_time;
};

// The least and the most of a resource that the cluster's nodes may have in all.
struct TotalBounds {
  std::int64_t least = 0;
  std::int64_t most = 0;
};

// The flags of `--autoscale`, which are Cluster Autoscaler's and have its defaults. cli/autoscale_options.cc
// gives the flag and the help text of each field.
struct AutoscaleSettings {
  using Seconds = std::chrono::seconds;

  GroupOptions groups;
  Seconds scan_interval{10};
  // Cluster Autoscaler's Lease, as namespace/name. If this is empty, `rival_lease_name` is looked for in
  // kube-system and in RunSettings::ns.
  std::string rival_lease;
  std::string rival_lease_name = "cluster-autoscaler";
  bool replaces_nodes = false;  // whether nodes may give way to cheaper ones
  bool writes_status = true;
  std::string status_name = "cluster-autoscaler-status";  // of a ConfigMap in RunSettings::ns
  int tolerated_unready = 3;
  double tolerated_unready_percent = 45;

  int expendable_below = -10;  // Pods of a lower priority neither cause a scale-up nor keep a node.
  Seconds new_pod_delay{0};
  int most_nodes = 0;  // in the whole cluster; 0 means no limit
  int most_nodes_at_once = 1000;
  std::optional<TotalBounds> cores;
  std::optional<TotalBounds> memory_gib;
  std::map<std::string, TotalBounds> gpus;  // by the value of a node's label for its type of GPU
  bool uses_priorities = false;             // whether the priority expander is on
  bool enforces_min_size = false;
  std::vector<std::string> startup_taints;
  std::vector<std::string> startup_taint_prefixes;
  std::vector<std::string> status_taints;
  Seconds first_backoff{300};
  Seconds longest_backoff{1800};
  Seconds backoff_reset{10'800};

  bool scales_down = true;
  bool removes_unready = true;
  bool ignores_static_pods = false;  // whether utilisation leaves them out
  workload::EvictionPolicy rules;
  Seconds system_pod_patience{3600};  // the age until which a kube-system pod without a budget keeps its node
  Seconds delay_after_add{600};
  Seconds delay_after_delete{0};
  Seconds delay_after_failure{180};
  Seconds delay_after_taint{5};
  Seconds eviction_time{120};
  Seconds deletion_delay{120};             // the longest wait for a node's delay-deletion annotations to go
  std::optional<int> termination_seconds;  // by default 600, or 0 for simulated nodes
  int most_removals = 10;
  int most_drains = 1;
  bool cordons = true;
  bool evicts_daemons_when_occupied = true;
  bool evicts_daemons_when_empty = false;
};

// The flags of `kubestow run`.
struct RunSettings {
  using Seconds = std::chrono::seconds;

  bool schedule = false;
  bool autoscale = false;
  bool rebalance = false;
  bool webhook = false;
  bool dry_run = false;
  std::optional<KubernetesVersion> kubernetes_version;  // in place of the API server's
  bool ask_server = false;

  std::string ns = "kube-system";  // the namespace of the Leases and the state ConfigMaps
  std::string name = "kubestow";   // the prefix of those objects' names
  bool leader_elect = true;
  Seconds lease_duration{15};
  std::string listen;  // for health and metrics; if empty, the default address is used if it is free
  bool debug_state = false;

  int concurrent_binds = 16;
  Seconds volume_timeout{600};

  cloud::ProviderSettings provider;
  AutoscaleSettings scaling;
  // The flags of Cluster Autoscaler that were given and change nothing here, each with the reason.
  std::map<std::string, std::string> flags_without_effect;

  Seconds rebalance_interval{30};
  Seconds replacement_timeout{300};

  std::string webhook_listen = ":8443";
  std::string certificate_file;
  std::string key_file;
};

}  // namespace kubestow::operate
