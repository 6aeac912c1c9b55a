#include "cli/options.h"

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include "cli/config_file.h"
#include "cli/hidden_findings.h"
#include "cli/run_options.h"
#include "cli/what_if.h"

namespace kubestow::cli {
namespace {

void add_version_option(CLI::App& command, const std::string& flag, std::optional<KubernetesVersion>& version,
                        const char* description) {
  const auto read = [flag, &version](const std::string& text) {
    version = KubernetesVersion::parse(text);
    if (!version) throw CLI::ValidationError(flag, "must be a version such as 1.33 or 1.33.4");
  };
  command.add_option_function<std::string>(flag, read, description)->type_name("X.Y[.Z]");
}

// Adds a subcommand with only the flags that select its input.
CLI::App& add_bare_command(CLI::App& app, Options& options, Command which, const char* name,
                           const char* question, const char* example) {
  CLI::App& command = *app.add_subcommand(name, question);
  command.footer(std::string("Example: ") + example);
  command.callback([&options, which] { options.command = which; });
  command
      .add_option(
          "-f,--filename", options.paths,
          which == Command::snapshot ? "WorkloadKinds, for further custom resources to read; repeatable"
          : which == Command::run
              ? "NodeGroups, Subnets, WorkloadKinds or a KubeSchedulerConfiguration to add; repeatable"
              : "A manifest file, a folder of them, or - for standard input; repeatable. Default: the "
                "cluster")
      ->allow_extra_args(false)
      ->type_name("PATH");
  command.add_option("--kubeconfig", options.kubeconfig, "In place of KUBECONFIG and ~/.kube/config")
      ->type_name("FILE");
  command.add_option("--config", "A TOML file of flags, such as ignore = [\"rollout-skew\"]")
      ->type_name("FILE");
  command.add_option("--context", options.context, "In place of the current context");
  add_version_option(command, "--kubernetes-version", options.run.kubernetes_version,
                     "The version to model; default: the cluster's, else 1.34");
  command.add_flag("--ask-server", options.run.ask_server,
                   "Get each workload's next pod from a server-side dry run; needs the right to create pods");
  if (which != Command::run) add_provider_options(command, options.run.provider, false);
  return command;
}

void add_shared_options(CLI::App& command, Options& options) {
  command.add_flag("--live", options.live, "Lay the files over the cluster");
  command.add_option("-n,--namespace", options.ns, "The namespace of NAME, and of objects that state none");
  command.add_flag("--warnings-as-errors", options.warnings_as_errors,
                   "Give status 2 if there is any warning about the input");
  command.add_option("--seed", options.seed, "Breaks ties between equally good nodes");
  command
      .add_option("--zones", options.assumed.zones,
                  "Zones of the cluster that is assumed when the input has no nodes")
      ->check(CLI::Range(1, 26))
      ->each([&options](const std::string&) { options.assumed.is_asked_for = true; });
  command.add_option("--nodes-per-zone", options.assumed.nodes_per_zone, "Nodes in each of those zones")
      ->check(CLI::Range(1, 100'000));
}

// Adds a subcommand that analyses its input, with the flags that all such subcommands share.
CLI::App& add_command(CLI::App& app, Options& options, Command which, const char* name, const char* question,
                      const char* example) {
  CLI::App& command = add_bare_command(app, options, which, name, question, example);
  add_shared_options(command, options);
  // `fix` edits the files as they are.
  if (which != Command::fix) add_what_if_options(command, options);
  std::vector<std::string> formats = {"text", "json"};
  if (which != Command::explain && which != Command::fix && which != Command::rebalance)
    formats.emplace_back("html");
  if (which == Command::check) formats.insert(formats.end(), {"sarif", "github", "markdown"});
  if (which == Command::diff) formats.insert(formats.end(), {"github", "markdown"});
  if (which == Command::fix) formats.emplace_back("patch");
  command.add_option("-o,--output", options.output, "Output format")->check(CLI::IsMember(formats));
  // `--all` is an alias of `--full`, except for `drain`, where it means every node.
  command.add_flag(which == Command::drain ? "--full" : "--full,--all", options.list_all,
                   "Do not shorten long lists in the text output");
  return command;
}

void add_plan(CLI::App& app, Options& options) {
  CLI::App& plan = add_command(app, options, Command::plan, "plan",
                               "Where will every pod go, and which nodes must be added?",
                               "kubectl get nodes,pods,ds -A -o json | kubestow plan -f - -f app.yaml");
  plan.add_flag("--no-scale", options.no_scale, "Add no nodes");
  plan.add_flag("--pack", options.pack, "Let kubestow pick the placements too, for the tightest plan");
  plan.add_flag("--scale-down", options.scale_down, "Also remove nodes, or replace them with cheaper ones");
  plan.add_flag("--timings", options.timings, "Report the time spent in each phase");
  add_new_types_option(plan, options);

  CLI::App& capacity =
      add_command(app, options, Command::capacity, "capacity",
                  "How full is the cluster, what does it cost, and how many more replicas fit?",
                  "kubestow capacity deployment/web -f cluster.yaml");
  capacity.add_option("NAME", options.target, "deployment/NAME and so on; default: all");
  add_new_types_option(capacity, options);
}

void add_explain(CLI::App& app, Options& options) {
  CLI::App& explain =
      add_command(app, options, Command::explain, "explain", "Why is this pod or workload stuck?",
                  "kubestow explain pod/web-0 --nodes -f cluster.yaml -f app.yaml");
  explain.add_option("NAME", options.target,
                     "pod/NAME, deployment/NAME and so on; default: all that are stuck");
  explain.add_flag("--nodes", options.list_nodes, "Show every node's verdict and scores for the pod");
}

void add_budget(CLI::App& command, Options& options) {
  command
      .add_option("--budget", options.budget,
                  "Steps that one search may take; all the searches together take at most 134 times as many")
      ->check(CLI::Range(std::int64_t{1}, std::int64_t{1'000'000'000}))
      ->capture_default_str();
}

void add_forecast_options(CLI::App& command, Options& options, const std::vector<std::string>& properties) {
  command.add_option("--replicas", options.replicas, "Scale the workloads to this size first")
      ->check(CLI::Range(0, 100'000));
  add_budget(command, options);
  command.add_flag("--ends", options.list_ends, "List the zone counts of every end that a run can reach");
  command.add_option("--property", options.properties, "Judge only this property; repeats")
      ->check(CLI::IsMember(properties))
      ->allow_extra_args(false);
  command.add_option("--fail-on", options.failing_verdict, "The best verdict that still gives status 1")
      ->check(CLI::IsMember({"never", "sometimes", "unknown"}))
      ->capture_default_str();
}

void add_count_or_percent(CLI::App& command, const std::string& flag, std::optional<CountOrPercent>& limit,
                          const char* description) {
  const auto read = [flag, &limit](const std::string& text) {
    constexpr int kMostNodes = 1000;
    absl::string_view number = text;
    CountOrPercent& value = limit.emplace(CountOrPercent{.percent = absl::ConsumeSuffix(&number, "%")});
    if (!absl::SimpleAtoi(number, &value.value) || value.value < 0 ||
        value.value > (value.percent ? 100 : kMostNodes))
      throw CLI::ValidationError(flag, "must be a number of nodes up to 1000, or a percentage such as 33%");
  };
  command.add_option_function<std::string>(flag, read, description)->type_name("N|N%");
}

void add_upgrade_settings(CLI::App& command, Options& options) {
  const std::vector<std::string> names(simulate::kUpgradeStrategyNames.begin(),
                                       simulate::kUpgradeStrategyNames.end());
  const auto read = [names, &options](const std::string& name) {
    options.upgrade.strategy =
        static_cast<simulate::UpgradeStrategy>(std::ranges::find(names, name) - names.begin());
  };
  command
      .add_option_function<std::string>("--strategy", read,
                                        "The upgrade procedure; default: that of the nodes' provider")
      ->check(CLI::IsMember(names));
  add_count_or_percent(command, "--max-surge", options.upgrade.max_surge,
                       "Extra nodes during the upgrade; default: the provider's");
  add_count_or_percent(command, "--max-unavailable", options.upgrade.max_unavailable,
                       "Nodes that may be out at once; default: the provider's");
}

void add_forecasts(CLI::App& app, Options& options) {
  CLI::App& rollout =
      add_command(app, options, Command::rollout, "rollout", "Will the next rollout finish, and end spread?",
                  "kubestow rollout deployment/web -f cluster.yaml -f app.yaml");
  rollout.add_option("NAME", options.target, "deployment/NAME, statefulset/NAME and so on; default: all");
  add_forecast_options(rollout, options, {"completes", "keeps-spread"});

  CLI::App& outage = add_command(app, options, Command::outage, "outage",
                                 "What survives the loss of each zone, and what comes back?",
                                 "kubestow outage --zone eu-west-1a -f cluster.yaml");
  CLI::Option* zone = outage.add_option("--zone", options.lost_zone, "Lose only this zone");
  outage.add_option("--node", options.lost_node, "Lose only this node")->excludes(zone);
  add_forecast_options(outage, options, {"survives", "recovers"});

  CLI::App& drain = add_command(app, options, Command::drain, "drain", "Will this drain finish?",
                                "kubestow drain --all -f cluster.yaml");
  CLI::App& nodes = *drain.add_option_group("Nodes");
  nodes.add_option("NODE", options.drained_nodes, "Nodes to drain at the same time");
  nodes.add_flag("--all")->description("Drain every node in turn, as an upgrade does");
  nodes.require_option(1);
  add_forecast_options(drain, options, {"completes", "recovers"});

  CLI::App& upgrade = add_command(app, options, Command::upgrade, "upgrade",
                                  "Will replacing these groups' nodes finish, and who goes down meanwhile?",
                                  "kubestow upgrade workers --max-surge 3 -f cluster.yaml");
  upgrade.add_option("GROUP", options.upgraded_groups,
                     "Node groups or NodePools; default: every group in turn");
  add_upgrade_settings(upgrade, options);
  add_new_types_option(upgrade, options);
  upgrade.add_flag_callback(
      "--no-scale", [&options] { options.upgrade.others_grow = false; }, "Let no other group grow meanwhile");
  add_forecast_options(upgrade, options, {"completes", "recovers", "stays-up", "keeps-spread"});

  for (CLI::App* command : {&rollout, &outage, &drain})
    command->add_flag("--autoscale", options.autoscale,
                      "Let the node planner add nodes for pods that are stuck");
  for (CLI::App* command : {&outage, &drain, &upgrade})
    command->add_option("--workload", options.target, "Judge only this one, such as deployment/web");
}

void add_advice(CLI::App& app, Options& options) {
  CLI::App& check = add_command(app, options, Command::check, "check",
                                "Which placement rules will not do what their author meant?",
                                "helm template shop ./chart | kubestow check -f -");
  CLI::App& diff =
      add_command(app, options, Command::diff, "diff", "What does this change make better or worse?",
                  "kubestow diff --before main/ --after branch/ -f cluster.json -o markdown");
  diff.add_option("--before", options.before_paths,
                  "The manifests without the change, laid over -f or --live; repeats")
      ->allow_extra_args(false)
      ->type_name("PATH");
  diff.add_option("--after", options.after_paths, "The manifests with the change, likewise")
      ->allow_extra_args(false)
      ->type_name("PATH");
  add_version_option(diff, "--before-version", options.before_version,
                     "The Kubernetes version of the old side");
  add_version_option(diff, "--after-version", options.after_version,
                     "The Kubernetes version of the new side");
  for (CLI::App* command : {&check, &diff}) {
    command->add_option("--fail-on", options.fail_on, "The least severity that gives exit status 1")
        ->check(CLI::IsMember({"error", "warning", "note"}))
        ->capture_default_str();
    add_budget(*command, options);
  }

  CLI::App& fix =
      add_command(app, options, Command::fix, "fix", "What is the smallest change that is shown to work?",
                  "kubestow fix --spread deployment/coredns -n kube-system -f cluster.yaml -o patch");
  fix.add_flag("--write", options.write, "Edit the files");
  CLI::Option* spread = fix.add_option("--spread", options.spread,
                                       "Spread this workload over zones and nodes, and do nothing else")
                            ->type_name("NAME");
  fix.add_flag("--strict", options.strict, "Make the zone rule hard")->needs(spread);
  fix.add_flag("--upgrade", options.fixes_upgrade,
               "Add the budgets and replicas that `upgrade` shows to work, and do nothing else")
      ->excludes(spread);
  add_upgrade_settings(fix, options);
  for (const char* flag : {"--strategy", "--max-surge", "--max-unavailable"})
    fix.get_option(flag)->needs("--upgrade");
  add_budget(fix, options);
  for (CLI::App* command : {&check, &diff, &fix}) add_hiding_options(*command, options);

  CLI::App& rebalance =
      add_command(app, options, Command::rebalance, "rebalance", "Which fewest evictions restore the spread?",
                  "kubestow rebalance -f cluster.yaml");
  for (CLI::App* command : {&check, &fix, &rebalance})
    command->add_option("NAME", options.target, "deployment/NAME and so on; default: all");
  spread->excludes("NAME");
}

void add_live_commands(CLI::App& app, Options& options) {
  add_bare_command(app, options, Command::snapshot, "snapshot",
                   "Write what the other commands need from a cluster, without secrets",
                   "kubestow snapshot --context prod > prod.json")
      .add_option("-o,--output", options.output, "Output format; default: json")
      ->check(CLI::IsMember({"json", "yaml"}));
  add_run_options(add_bare_command(app, options, Command::run, "run", "Act on a cluster, until stopped",
                                   "kubestow run --schedule --rebalance --dry-run"),
                  options.run);
}

// Reads the kubeconfig if the command needs a cluster, and settles the default namespace.
void find_input(Options& options) {
  const bool has_files = !options.paths.empty() || !options.before_paths.empty();
  if (options.live || !has_files || options.command == Command::snapshot || options.command == Command::run) {
    options.cluster = kube::find_cluster(options.kubeconfig, options.context);
    if (options.ns.empty()) options.ns = options.cluster->ns;
  } else if (!options.kubeconfig.empty() || !options.context.empty() || !options.run.provider.name.empty() ||
             options.run.ask_server) {
    throw InputError("with -f, the cluster is read only if --live is given");
  }
  if (options.ns.empty()) options.ns = "default";
}

}  // namespace

void describe_command_line(CLI::App& app, Options& options) {
  app.name("kubestow");
  app.description(
      "Plans where Kubernetes pods go, and says what a rollout, an outage, a drain or an upgrade will do.");
  app.set_version_flag("--version", "kubestow " KUBESTOW_VERSION " (models Kubernetes 1.30 to 1.37)");
  app.require_subcommand(1);
  app.footer(
      "Example: kubestow check -f app.yaml\n"
      "Exit status: 0 good news, 1 bad news, 2 wrong usage or unreadable input, 3 the cluster failed.");
  add_plan(app, options);
  add_explain(app, options);
  add_advice(app, options);
  add_forecasts(app, options);
  add_live_commands(app, options);
}

std::variant<Options, ExitStatus> parse_options(int argc, const char* const* argv) {
  Options options;
  CLI::App app;
  describe_command_line(app, options);
  try {
    // CLI11 takes the arguments in reverse.
    std::vector<std::string> arguments = with_configured_flags(app, {argv + 1, argv + argc});
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::good_news : ExitStatus::bad_input;
  }
  options.assumed.replicas = options.replicas.value_or(0);
  if (options.command == Command::diff && options.after_paths.empty() &&
      (!options.before_paths.empty() || !(options.before_version || options.after_version)))
    throw InputError("diff needs --after, or only versions to compare");
  find_input(options);
  return options;
}

}  // namespace kubestow::cli
