#include "operate/controller.h"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <latch>
#include <list>
#include <random>

#include "kube/cluster_copy.h"
#include "kube/lease.h"
#include "operate/autoscale/autoscaling_loop.h"
#include "operate/log.h"
#include "operate/rebalancing_loop.h"
#include "operate/schedule/scheduling_loop.h"
#include "operate/webhook/admission_review.h"

namespace kubestow::operate {
namespace {

constexpr Metric kLeader = {"leader", "1 while this replica leads the mode"};
constexpr Metric kStale = {"stale", "1 while a list that is needed is forbidden or not current"};
constexpr Metric kLoopFailures = {"loop_failures_total", "Errors after which a mode began again"};

// The holder identity for Leases: the host name and a random suffix.
std::string new_identity() {
  std::array<char, 100> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}_{:08x}", host.data(), std::random_device()());
}

// Competes for the mode's Lease until stopped, and calls `serve` once for each term as leader. If `serve`
// throws, it is called again with a new LeaderTerm. Each mode has its own Lease, so that different replicas
// may lead different modes.
void lead(const Services& services, const std::string& mode, const std::function<void(LeaderTerm&)>& serve,
          const std::stop_token& stop) {
  const RunSettings& settings = services.settings;
  std::optional<kube::Lease> lease;
  if (settings.leader_elect && !settings.dry_run) {
    lease.emplace(services.client,
                  kube::LeaseSettings{settings.ns, settings.name + "-" + mode, services.identity,
                                      settings.lease_duration},
                  [mode](const std::string& cause) {
                    log_warning("cannot get the Lease", {{"mode", mode}, {"cause", cause}});
                  });
  }
  services.metrics.set(kLeader, 0, {{"mode", mode}});
  for (Clock::time_point last_end; !stop.stop_requested(); last_end = Clock::now()) {
    const std::optional<kube::Lease::Term> held = lease ? lease->wait_for_term(stop) : kube::Lease::Term{};
    if (!held) return;
    // The watches may not have delivered all of the previous leader's writes yet, so nothing is written until
    // pods and nodes have been listed again.
    for (const char* kind : {"Pod", "Node"}) services.cache.list_again(kind, std::max(held->began, last_end));
    log_info("leading", {{"mode", mode}});
    services.metrics.set(kLeader, 1, {{"mode", mode}});
    try {
      LeaderTerm term(
          services, mode, [&] { return lease ? lease->time_left(*held) : Duration::max(); }, stop);
      serve(term);
    } catch (const std::exception& error) {
      services.metrics.count(kLoopFailures, {{"mode", mode}});
      if (!stop.stop_requested())
        log_warning("a mode failed, and will begin again", {{"mode", mode}, {"cause", error.what()}});
      kube::sleep_for(std::chrono::seconds(5), stop);
    }
    services.metrics.set(kLeader, 0, {{"mode", mode}});
    log_info("no longer leading", {{"mode", mode}});
  }
}

// Runs the scheduler for one term, and keeps the provider's subnets in the cache meanwhile. They cannot be
// taken from the autoscaler, because another replica may lead that mode.
void schedule_with_subnets(LeaderTerm& term, EngineInspector& inspector) {
  std::stop_source end;
  const std::stop_callback pass_on(term.stop_token(), [&] { end.request_stop(); });
  const std::unique_ptr<cloud::Provider> provider =
      cloud::make_provider({term.settings.provider, term.client, {.stop = end.get_token()}});
  const auto read = [&] {
    try {
      const cloud::Inventory inventory{.subnets = provider->describe_subnets()};
      std::string text;
      for (const Json& subnet : inventory.objects(term.cache.keys("DaemonSet")))
        text += manifest::json_text(subnet);
      term.cache.supply(cloud::kProviderSource, text);
    } catch (const std::exception& error) {
      if (!end.stop_requested()) log_warning("the subnets cannot be read", {{"cause", error.what()}});
    }
  };
  std::latch has_read(1);
  const std::jthread poller([&](const std::stop_token& stop) {
    const std::stop_callback interrupt(stop, [&] { end.request_stop(); });
    read();
    has_read.count_down();
    while (kube::sleep_for(term.settings.scaling.scan_interval, stop)) read();
  });
  // An outage of AWS must not stop the scheduler, so the first answer is waited for only briefly.
  for (int waits = 0; waits < 30 && !has_read.try_wait() && term.pause(Duration(100));) ++waits;
  schedule_pods(term, inspector);
}

ServerSettings health_routes(const Services& services, EngineInspector& inspector) {
  ServerSettings routes{services.settings.listen};
  routes.gets["/healthz"] = routes.gets["/health-check"] = [] { return HttpAnswer{200, "ok\n"}; };
  routes.gets["/readyz"] = [&] {
    const std::string trouble = services.cache.why_stale();
    return trouble.empty() ? HttpAnswer{200, "ok\n"} : HttpAnswer{503, trouble + "\n"};
  };
  routes.gets["/metrics"] = [&] {
    services.metrics.set(kStale, services.cache.why_stale().empty() ? 0 : 1);
    return HttpAnswer{200, services.metrics.text(), "text/plain; version=0.0.4"};
  };
  if (!services.settings.debug_state) return routes;
  routes.gets["/debug/state"] = [&] {
    const std::lock_guard lock(inspector.mutex);
    return inspector.dump_state
               ? HttpAnswer{200, manifest::json_text(inspector.dump_state()), "application/json"}
               : HttpAnswer{503, "this replica does not schedule\n"};
  };
  return routes;
}

// Starts the server for health and metrics. A failure to listen is fatal only if `--listen` was given.
void serve_health(ServerSettings routes, std::optional<HttpServer>& server) {
  const bool is_asked = !routes.address.empty();
  if (!is_asked)
    routes.address = kube::environment("KUBERNETES_SERVICE_HOST").empty() ? "127.0.0.1:8085" : ":8085";
  try {
    server.emplace(routes);
  } catch (const InputError& error) {
    if (is_asked) throw;
    log_warning("health and metrics are not served; give --listen", {{"cause", error.what()}});
  }
}

ServerSettings webhook_routes(const Services& services) {
  const RunSettings& settings = services.settings;
  ServerSettings routes{settings.webhook_listen, settings.certificate_file, settings.key_file};
  routes.posts["/mutate"] = [&](std::string body) {
    return answer_review(services, "mutate", std::move(body),
                         [&](manifest::Value request) { return add_default_spread(services, request); });
  };
  routes.posts["/validate"] = [&](std::string body) {
    return answer_review(services, "validate", std::move(body),
                         [&](manifest::Value request) { return warn_of_findings(services, request); });
  };
  return routes;
}

}  // namespace

void run_controller(const RunSettings& settings, kube::ClusterAccess access, const SuppliedFiles& files) {
  sigset_t endings;
  sigemptyset(&endings);
  for (const int ending : {SIGTERM, SIGINT}) sigaddset(&endings, ending);
  pthread_sigmask(SIG_BLOCK, &endings, nullptr);
  std::signal(SIGPIPE, SIG_IGN);

  kube::ApiClient client(std::move(access));
  if (!settings.provider.name.empty())
    cloud::make_provider({settings.provider, client});  // Bad provider settings fail here, at start-up.
  Metrics metrics;
  std::vector<kube::ApiKind> kinds = kube::placement_kinds(files.custom_kinds);
  std::erase_if(kinds, [](const kube::ApiKind& kind) { return kind.affects == kube::Affects::commands; });
  if (!settings.rebalance && !settings.webhook && !settings.autoscale)
    std::erase_if(kinds, [](const kube::ApiKind& kind) { return kind.affects == kube::Affects::none; });
  InformerCache cache(client, metrics, kinds, files.custom_kinds);
  // The version reaches every snapshot of the cache as the header of an empty copy.
  kube::ClusterCopy header(kube::ClusterCopy::Format::json);
  header.set_version(settings.kubernetes_version ? settings.kubernetes_version->text()
                                                 : kube::server_version(client));
  cache.supply("<version>", header.text());
  for (const auto& [file, text] : files.texts) cache.supply(file, text);
  const Services services{settings, client, cache, metrics, new_identity()};

  EngineInspector inspector;
  std::optional<HttpServer> health;
  std::optional<HttpServer> webhooks;
  serve_health(health_routes(services, inspector), health);
  if (settings.webhook) webhooks.emplace(webhook_routes(services));
  log_info("started", {{"version", KUBESTOW_VERSION},
                       {"server", client.access().server},
                       {"identity", services.identity},
                       {"dryRun", settings.dry_run}});
  for (const auto& [flag, reason] : settings.flags_without_effect)
    log_warning("a flag has no effect", {{"flag", flag}, {"reason", reason}});
  if (client.access().route.insecure)
    log_warning("the kubeconfig turns off the check of the server's certificate");

  std::list<std::jthread> modes;
  const auto start = [&](const char* mode, const std::function<void(LeaderTerm&)>& serve) {
    modes.emplace_back(
        [&services, mode, serve](const std::stop_token& stop) { lead(services, mode, serve, stop); });
  };
  if (settings.schedule) {
    start("schedule", [&](LeaderTerm& term) {
      settings.provider.name == "aws" ? schedule_with_subnets(term, inspector)
                                      : schedule_pods(term, inspector);
    });
  }
  if (settings.autoscale) start("autoscale", scale_groups);
  if (settings.rebalance) start("rebalance", rebalance_pods);

  int ending = 0;
  sigwait(&endings, &ending);
  log_info("stopping");
  pthread_sigmask(SIG_UNBLOCK, &endings, nullptr);  // A second signal ends the process at once.
  for (std::jthread& mode : modes) mode.request_stop();
}

}  // namespace kubestow::operate
