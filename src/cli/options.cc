#include "cli/options.h"

#include <CLI/CLI.hpp>

namespace kubestow {
namespace {

void add_shared_options(CLI::App& command, Options& options) {
  command
      .add_option("-f,--filename", options.paths,
                  "A manifest file, a folder of them, or - for standard input; repeatable")
      ->required()
      ->allow_extra_args(false)
      ->type_name("PATH");
  command.add_option("-o,--output", options.output, "Output format")->check(CLI::IsMember({"text", "json"}));
  command.add_option("-n,--namespace", options.ns, "The namespace of NAME, and of objects that state none");
  command.add_option("--seed", options.seed, "Breaks ties between equally good nodes");
  command
      .add_option("--zones", options.assumed.zones,
                  "Zones of the cluster that is assumed when the input has no nodes")
      ->check(CLI::Range(1, 26));
  command.add_option("--nodes-per-zone", options.assumed.nodes_per_zone, "Nodes in each of those zones")
      ->check(CLI::Range(1, 100'000));
  command.add_flag("--all", options.list_all, "Do not shorten long lists in the text output");
}

}  // namespace

std::variant<Options, ExitStatus> parse_options(int argc, const char* const* argv) {
  Options options;
  CLI::App app("Plans where Kubernetes pods go, and which nodes they need.", "kubestow");
  app.set_version_flag("--version", "kubestow " KUBESTOW_VERSION " (models Kubernetes 1.34.3)");
  app.require_subcommand(1);
  app.footer("Exit status: 0 good news, 1 a pod stays pending, 2 wrong usage or unreadable input.");

  CLI::App& plan = *app.add_subcommand("plan", "Where will every pod go, and which nodes must be added?");
  add_shared_options(plan, options);
  plan.add_flag("--no-scale", options.no_scale, "Add no nodes");
  plan.add_flag("--pack", options.pack, "Let kubestow pick the placements too, for the tightest plan");
  plan.add_flag("--scale-down", options.scale_down, "Also remove nodes, or replace them with cheaper ones");
  plan.add_flag("--timings", options.timings, "Report the time spent in each phase");
  plan.footer("Example: kubectl get nodes,pods,ds -A -o json | kubestow plan -f - -f app.yaml");

  CLI::App& explain = *app.add_subcommand("explain", "Why is this pod or workload stuck?");
  explain.add_option("NAME", options.target,
                     "pod/NAME, deployment/NAME and so on; default: all that are stuck");
  add_shared_options(explain, options);
  explain.add_flag("--nodes", options.list_nodes, "Show every node's verdict and scores for the pod");
  explain.footer("Example: kubestow explain pod/web-0 --nodes -f cluster.yaml -f app.yaml");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::good_news : ExitStatus::bad_input;
  }
  options.command = explain.parsed() ? Command::explain : Command::plan;
  return options;
}

}  // namespace kubestow
