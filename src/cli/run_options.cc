#include "cli/run_options.h"

#include <absl/time/time.h>

namespace kubestow::cli {

namespace {

template <typename Target>
CLI::Option* add_duration_option(CLI::App& command, const std::string& name, Target& value, int least,
                                 const std::string& help) {
  const auto parse = [name, least, &value](const std::string& text) {
    absl::Duration parsed;
    if (!absl::ParseDuration(text, &parsed) || parsed < absl::Seconds(least) ||
        parsed > absl::Hours(24 * 365) || parsed % absl::Seconds(1) != absl::ZeroDuration())
      throw CLI::ValidationError(
          name, "expected whole seconds from " + std::to_string(least) + "s, written as 30s or 10m");
    value = absl::ToChronoSeconds(parsed);
  };
  return command.add_option_function<std::string>(name, parse, help)->type_name("TIME");
}

// As in Go, the last value of a repeated flag counts. Cluster Autoscaler's flags repeat some of the chart's.
void let_last_value_win(CLI::App& command) {
  for (CLI::Option* option : command.get_options()) {
    if (option->get_expected_max() == 1) option->take_last();
  }
  for (CLI::App* group : command.get_subcommands({})) let_last_value_win(*group);
}

}  // namespace

CLI::Option* add_duration(CLI::App& command, const std::string& name, std::chrono::seconds& value, int least,
                          const std::string& help) {
  return add_duration_option(command, name, value, least, help)
      ->default_str(absl::FormatDuration(absl::FromChrono(value)));
}

CLI::Option* add_duration(CLI::App& command, const std::string& name,
                          std::optional<std::chrono::seconds>& value, const std::string& help) {
  return add_duration_option(command, name, value, 1, help);
}

void add_run_options(CLI::App& run, operate::RunSettings& settings) {
  CLI::App& modes = *run.add_option_group("Modes");
  modes.add_flag("--schedule", settings.schedule, "Bind the pods that have schedulerName: kubestow");
  modes.add_flag("--autoscale", settings.autoscale, "Add and remove nodes")
      ->needs(add_provider_options(run, settings.provider, true));
  modes.add_flag("--rebalance", settings.rebalance, "Evict pods to restore their spread");
  CLI::Option* webhook =
      modes.add_flag("--webhook", settings.webhook, "Serve /mutate and /validate for the API server");
  modes.require_option();
  run.add_flag("--dry-run", settings.dry_run, "Log what would be done, and change nothing");

  run.add_option("-n,--namespace", settings.ns, "Where the Leases and the saved state are")
      ->capture_default_str();
  run.add_option("--name", settings.name, "What their names begin with")->capture_default_str();
  run.add_flag("--leader-elect", settings.leader_elect,
               "On by default; --leader-elect=false is for a single replica");
  add_duration(run, "--leader-elect-lease-duration", settings.lease_duration, 2,
               "How long a dead leader is waited for");
  run.add_option("--listen,--address", settings.listen,
                 "For /healthz, /readyz and /metrics; default: :8085 in a pod, else 127.0.0.1:8085")
      ->type_name("[HOST]:PORT");
  run.add_flag("--debug-state", settings.debug_state, "Also serve /debug/state, which names every bound pod");

  run.add_option("--concurrent-binds", settings.concurrent_binds, "Requests that the scheduler has under way")
      ->check(CLI::Range(1, 256))
      ->capture_default_str();
  add_duration(run, "--volume-timeout", settings.volume_timeout, 1,
               "How long a node is held for a pod's new volumes");
  add_duration(run, "--rebalance-interval", settings.rebalance_interval, 1,
               "The least time between two evictions");
  add_duration(run, "--landing-timeout", settings.replacement_timeout, 1,
               "How long a replacement may take to come, be bound and be ready");

  CLI::App& autoscaling = add_autoscale_options(run, settings);

  run.add_option("--webhook-listen", settings.webhook_listen, "For the webhooks")
      ->type_name("[HOST]:PORT")
      ->capture_default_str();
  webhook->needs(
      run.add_option("--tls-cert-file", settings.certificate_file, "The webhooks' certificate chain, in PEM")
          ->check(CLI::ExistingFile));
  webhook->needs(
      run.add_option("--tls-private-key-file", settings.key_file, "Its key")->check(CLI::ExistingFile));
  // CLI11 compares each new flag with all the others, so only `run` pays for the long list of hidden flags.
  run.preparse_callback([&run, &autoscaling, &settings](std::size_t) {
    add_unsupported_autoscaler_flags(autoscaling, settings);
    let_last_value_win(run);
  });
}

}  // namespace kubestow::cli
