#include "operate/controller.h"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <list>
#include <random>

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

std::string new_identity() {
  std::array<char, 100> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}_{:08x}", host.data(), std::random_device()());
}

// Each mode has a Lease of its own, so that replicas may run different ones.
void lead(const Station& station, const std::string& mode, const std::function<void(Shift&)>& serve,
          const std::stop_token& stop) {
  const RunSettings& settings = station.settings;
  std::optional<kube::Lease> lease;
  if (settings.leader_elect && !settings.dry_run) {
    lease.emplace(station.client,
                  kube::LeaseSettings{settings.ns, settings.name + "-" + mode, station.identity,
                                      settings.lease_duration},
                  [mode](const std::string& cause) {
                    log_warning("cannot get the Lease", {{"mode", mode}, {"cause", cause}});
                  });
  }
  station.metrics.set(kLeader, 0, {{"mode", mode}});
  for (Clock::time_point last_end; !stop.stop_requested(); last_end = Clock::now()) {
    const std::optional<kube::Lease::Term> term = lease ? lease->wait_for_term(stop) : kube::Lease::Term{};
    if (!term) return;
    // The watches may not have shown all that the last leader wrote.
    for (const char* kind : {"Pod", "Node"}) station.mirror.list_again(kind, std::max(term->began, last_end));
    log_info("leading", {{"mode", mode}});
    station.metrics.set(kLeader, 1, {{"mode", mode}});
    try {
      Shift shift(
          station, mode, [&] { return lease ? lease->time_left(*term) : Duration::max(); }, stop);
      serve(shift);
    } catch (const std::exception& error) {
      station.metrics.count(kLoopFailures, {{"mode", mode}});
      if (!stop.stop_requested())
        log_warning("a mode failed, and will begin again", {{"mode", mode}, {"cause", error.what()}});
      kube::sleep_for(std::chrono::seconds(5), stop);
    }
    station.metrics.set(kLeader, 0, {{"mode", mode}});
    log_info("no longer leading", {{"mode", mode}});
  }
}

// For the scheduler, whose leader need not be the autoscaler's.
void follow_subnets(const Station& station, const std::stop_token& stop) {
  std::unique_ptr<cloud::Provider> provider;
  do {
    try {
      if (!provider)
        provider = cloud::make_provider({station.settings.provider, station.client, {.stop = stop}});
      cloud::Inventory inventory = provider->describe();
      inventory.groups.clear();
      std::string text;
      for (const Json& subnet : inventory.objects(station.mirror.keys("DaemonSet")))
        text += manifest::json_text(subnet);
      station.mirror.supply(cloud::kProviderSource, text);
    } catch (const std::exception& error) {
      if (!stop.stop_requested()) log_warning("the subnets cannot be read", {{"cause", error.what()}});
    }
  } while (kube::sleep_for(station.settings.scaling.scan_interval, stop));
}

ServerSettings health_routes(const Station& station, EngineWindow& window) {
  ServerSettings routes{station.settings.listen};
  routes.gets["/healthz"] = routes.gets["/health-check"] = [] { return HttpAnswer{200, "ok\n"}; };
  routes.gets["/readyz"] = [&] {
    const std::string trouble = station.mirror.why_stale();
    return trouble.empty() ? HttpAnswer{200, "ok\n"} : HttpAnswer{503, trouble + "\n"};
  };
  routes.gets["/metrics"] = [&] {
    station.metrics.set(kStale, station.mirror.why_stale().empty() ? 0 : 1);
    return HttpAnswer{200, station.metrics.text(), "text/plain; version=0.0.4"};
  };
  if (!station.settings.debug_state) return routes;
  routes.gets["/debug/state"] = [&] {
    const std::lock_guard lock(window.mutex);
    return window.look ? HttpAnswer{200, manifest::json_text(window.look()), "application/json"}
                       : HttpAnswer{503, "this replica does not schedule\n"};
  };
  return routes;
}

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

ServerSettings webhook_routes(const Station& station) {
  const RunSettings& settings = station.settings;
  ServerSettings routes{settings.webhook_listen, settings.certificate_file, settings.key_file};
  routes.posts["/mutate"] = [&](std::string body) {
    return answer_review(station, "mutate", std::move(body),
                         [&](manifest::Value request) { return add_default_spread(station, request); });
  };
  routes.posts["/validate"] = [&](std::string body) {
    return answer_review(station, "validate", std::move(body),
                         [&](manifest::Value request) { return warn_of_findings(station, request); });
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
    cloud::make_provider({settings.provider, client});  // fails now if it cannot work
  Metrics metrics;
  std::vector<kube::ApiKind> kinds = kube::placement_kinds(files.custom_kinds);
  if (!settings.rebalance && !settings.webhook && !settings.autoscale)
    std::erase_if(kinds, [](const kube::ApiKind& kind) { return kind.bearing == kube::Bearing::none; });
  Mirror mirror(client, metrics, kinds, files.custom_kinds);
  for (const auto& [file, text] : files.texts) mirror.supply(file, text);
  const Station station{settings, client, mirror, metrics, new_identity()};

  EngineWindow window;
  std::optional<HttpServer> health;
  std::optional<HttpServer> webhooks;
  serve_health(health_routes(station, window), health);
  if (settings.webhook) webhooks.emplace(webhook_routes(station));
  log_info("started", {{"version", KUBESTOW_VERSION},
                       {"server", client.access().server},
                       {"identity", station.identity},
                       {"dryRun", settings.dry_run}});
  if (client.access().route.insecure)
    log_warning("the kubeconfig turns off the check of the server's certificate");

  std::list<std::jthread> modes;
  const auto start = [&](const char* mode, const std::function<void(Shift&)>& serve) {
    modes.emplace_back(
        [&station, mode, serve](const std::stop_token& stop) { lead(station, mode, serve, stop); });
  };
  if (settings.schedule) start("schedule", [&](Shift& shift) { schedule_pods(shift, window); });
  if (settings.schedule && settings.provider.name == "aws")
    modes.emplace_back([&station](const std::stop_token& stop) { follow_subnets(station, stop); });
  if (settings.autoscale) start("autoscale", scale_groups);
  if (settings.rebalance) start("rebalance", rebalance_pods);

  int ending = 0;
  sigwait(&endings, &ending);
  log_info("stopping");
  pthread_sigmask(SIG_UNBLOCK, &endings, nullptr);  // A second signal ends it at once.
  for (std::jthread& mode : modes) mode.request_stop();
}

}  // namespace kubestow::operate
