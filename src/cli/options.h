#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "kube/kubeconfig.h"
#include "operate/settings.h"
#include "simulate/effort.h"
#include "workload/assumed_cluster.h"

namespace CLI {
class App;
}

namespace kubestow::cli {

enum class ExitStatus : std::uint8_t { good_news = 0, bad_news = 1, bad_input = 2, remote_failure = 3 };

enum class Command : std::uint8_t {
  plan,
  explain,
  rollout,
  outage,
  drain,
  check,
  fix,
  rebalance,
  snapshot,
  run
};

struct Options {
  Command command = Command::plan;
  std::vector<std::string> paths;
  bool live = false;
  std::string kubeconfig;
  std::string context;
  std::optional<kube::ClusterAccess> cluster;  // if one is to be read
  std::string ns;
  std::string output = "text";
  workload::AssumedClusterOptions assumed;
  std::uint64_t seed = 0;
  bool list_all = false;

  bool no_scale = false;
  bool pack = false;
  bool scale_down = false;
  bool timings = false;

  std::string target;
  bool list_nodes = false;

  bool autoscale = false;
  std::optional<int> replicas;
  std::int64_t budget = simulate::kDefaultBudget;
  bool list_ends = false;
  std::string lost_zone;
  std::string lost_node;
  std::vector<std::string> drained_nodes;  // none: every node in turn

  std::string fail_on = "error";
  bool write = false;
  std::string spread;  // the workload
  bool strict = false;

  operate::RunSettings run;
};

// Adds every command and flag. Parsing then fills `options`.
void describe_command_line(CLI::App& app, Options& options);

// Gives a status instead if it has printed help, the version or a usage error. Throws InputError for
// a kubeconfig that cannot be used.
std::variant<Options, ExitStatus> parse_options(int argc, const char* const* argv);

}  // namespace kubestow::cli
