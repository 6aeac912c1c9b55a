#include "model/requests.h"

namespace kubestow::inline model {
namespace {

// What kube-scheduler's scoring assumes for a container that requests no cpu or memory.
ResourceList nominal_requests() {
  return {{"cpu", Quantity::thousandths(100)}, {"memory", Quantity::units(200 * kMebibyte)}};
}

// Returns, for each resource, the larger of what the running pod needs and what any init container needs
// together with the sidecars before it. `when_unstated` fills in the requests that a container leaves out.
ResourceList peak_requests(const PodSpec& spec, const ResourceList& when_unstated,
                           ResourceList Container::*amounts = &Container::requests) {
  const auto add_container = [&](ResourceList& total, const Container& container) {
    add_to(total, container.*amounts);
    for (const auto& [name, quantity] : when_unstated) {
      if (!container.requests.contains(name)) total[name] += quantity;
    }
  };
  ResourceList running;
  ResourceList startup;
  for (const Container& container : spec.init_containers) {
    if (container.sidecar) {
      add_container(running, container);
    } else {
      ResourceList beside_sidecars = running;
      add_container(beside_sidecars, container);
      raise_to(startup, beside_sidecars);
    }
  }
  for (const Container& container : spec.containers) add_container(running, container);
  raise_to(running, startup);
  return running;
}

ResourceList with_pod_level(const PodSpec& spec, ResourceList requests) {
  requests.override_with(spec.pod_requests);
  add_to(requests, spec.overhead);
  return requests;
}

}  // namespace

ResourceList container_requests(const PodSpec& spec) { return peak_requests(spec, {}); }

ResourceList pod_requests(const PodSpec& spec) { return with_pod_level(spec, container_requests(spec)); }

ResourceList pod_limits(const PodSpec& spec) {
  ResourceList limits = peak_requests(spec, {}, &Container::limits);
  limits.override_with(spec.pod_limits);
  for (const auto& [name, quantity] : spec.overhead) {
    if (limits.contains(name)) limits[name] += quantity;
  }
  return limits;
}

ResourceList scored_requests_when_incoming(const PodSpec& spec) {
  ResourceList requests = peak_requests(spec, nominal_requests());
  add_to(requests, spec.overhead);
  return requests;
}

ResourceList scored_requests_when_bound(const PodSpec& spec) {
  ResourceList when_unstated = nominal_requests();
  if (!spec.pod_requests.empty()) {
    for (const auto& [name, quantity] : pod_requests(spec)) when_unstated.erase(name);
  }
  return with_pod_level(spec, peak_requests(spec, when_unstated));
}

ResourceList scored_requests_without_sidecars(const PodSpec& spec) {
  const auto nominal = [](ResourceList requests) {
    requests.fill_gaps_from(nominal_requests());
    return requests;
  };
  ResourceList total;
  for (const Container& container : spec.containers) add_to(total, nominal(container.requests));
  ResourceList sidecars;
  for (const Container& container : spec.init_containers) {
    ResourceList beside_sidecars = sidecars;
    add_to(beside_sidecars, container.requests);
    if (container.sidecar) sidecars = beside_sidecars;
    raise_to(total, nominal(std::move(beside_sidecars)));
  }
  add_to(total, spec.overhead);
  return total;
}

}  // namespace kubestow::inline model
