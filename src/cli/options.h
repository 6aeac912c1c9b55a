#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "kube/kubeconfig.h"
#include "operate/settings.h"
#include "simulate/effort.h"
#include "simulate/upgrades/procedure.h"
#include "workload/assumed_cluster.h"

namespace CLI {
class App;
}

namespace kubestow::cli {

// The process's exit status. `bad_news` means that the command ran and found a problem, such as a pending
// pod. `bad_input` also covers wrong usage, and `remote_failure` is a failure of the cluster or the cloud.
enum class ExitStatus : std::uint8_t { good_news = 0, bad_news = 1, bad_input = 2, remote_failure = 3 };

// The subcommands.
enum class Command : std::uint8_t {
  plan,
  explain,
  capacity,
  // These four give verdicts.
  rollout,
  outage,
  drain,
  upgrade,
  check,
  diff,
  fix,
  rebalance,
  snapshot,
  run
};

// The parsed command line. Each subcommand uses only the fields of its own flags.
struct Options {
  Command command = Command::plan;
  std::vector<std::string> paths;  // the -f arguments
  bool live = false;
  std::string kubeconfig;
  std::string context;
  std::optional<kube::ClusterAccess> cluster;  // set only if a cluster is to be read
  std::string ns;
  std::string output = "text";
  workload::AssumedClusterOptions assumed;
  std::vector<std::string> scales;
  std::vector<std::string> patches;
  std::uint64_t seed = 0;
  bool list_all = false;  // --full
  bool warnings_as_errors = false;

  bool no_scale = false;
  bool pack = false;
  bool scale_down = false;
  bool timings = false;

  std::string target;  // the NAME argument or --workload; empty for all
  bool list_nodes = false;

  bool autoscale = false;
  std::optional<int> replicas;
  std::int64_t budget = simulate::kDefaultBudget;
  bool list_ends = false;
  std::string failing_verdict = "unknown";
  std::vector<std::string> properties;
  std::string lost_zone;
  std::string lost_node;
  std::vector<std::string> drained_nodes;    // empty to drain every node in turn
  std::vector<std::string> upgraded_groups;  // empty for every group
  simulate::UpgradeSettings upgrade;
  std::map<std::string, std::string> new_types;  // by group, from --replace-nodes

  std::string fail_on = "error";
  std::vector<std::string> ignored;  // the --ignore arguments
  std::string baseline;
  std::vector<std::string> before_paths;
  std::vector<std::string> after_paths;
  std::optional<KubernetesVersion> before_version;
  std::optional<KubernetesVersion> after_version;
  bool write = false;
  std::string spread;  // the workload that `fix --spread` names
  bool strict = false;
  bool fixes_upgrade = false;

  operate::RunSettings run;
};

// Adds every subcommand and flag to `app`. Parsing with `app` then fills `options`, which must outlive it.
void describe_command_line(CLI::App& app, Options& options);

// Parses the command line, and reads the kubeconfig if the command needs a cluster. Returns an exit status
// instead if it has printed help, the version or a usage error. Throws InputError for a kubeconfig that
// cannot be used, or for cluster flags that are given with -f but without --live.
std::variant<Options, ExitStatus> parse_options(int argc, const char* const* argv);

}  // namespace kubestow::cli
