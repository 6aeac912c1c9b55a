#include "workload/limit_ranges.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "model/requests.h"

namespace kubestow::workload {
namespace {

// The amounts of one container, pod or claim.
struct BoundedAmounts {
  const char* type;   // as a LimitRange names it
  std::string owner;  // for messages, such as "init container setup"
  ResourceList requests;
  ResourceList limits;
};

// A bound that is broken: the API server's words, and what would meet the bound.
struct BrokenBound {
  std::string message;
  std::string action;
};

std::optional<BrokenBound> below_minimum(const BoundedAmounts& amounts, const std::string& name,
                                         Quantity least) {
  const Quantity* request = amounts.requests.find(name);
  const Quantity* limit = amounts.limits.find(name);
  std::string fault;
  if (request == nullptr) {
    fault = ".  No request is specified";
  } else if (*request < least) {
    fault = ", but request is " + to_text(*request);
  } else if (limit != nullptr && *limit < least) {
    fault = ", but limit is " + to_text(*limit);
  } else {
    return std::nullopt;
  }
  return BrokenBound{
      fmt::format("minimum {} usage per {} is {}{}", name, amounts.type, to_text(least), fault),
      fmt::format("request at least {} {}", to_text(least), name)};
}

std::optional<BrokenBound> above_maximum(const BoundedAmounts& amounts, const std::string& name,
                                         Quantity most, bool needs_limit) {
  const Quantity* limit = amounts.limits.find(name);
  std::string fault;
  if (limit == nullptr && needs_limit) {
    fault = ".  No limit is specified";
  } else if (limit != nullptr && most < *limit) {
    fault = ", but limit is " + to_text(*limit);
  } else if (most < amounts.requests.value_or(name)) {
    fault = ", but request is " + to_text(amounts.requests.value_or(name));
  } else {
    return std::nullopt;
  }
  return BrokenBound{
      fmt::format("maximum {} usage per {} is {}{}", name, amounts.type, to_text(most), fault),
      fmt::format("set a {} {} of at most {}", name, needs_limit ? "limit" : "request", to_text(most))};
}

std::optional<BrokenBound> above_ratio(const BoundedAmounts& amounts, const std::string& name,
                                       Quantity most) {
  const auto request = static_cast<double>(amounts.requests.value_or(name).in_thousandths());
  const auto limit = static_cast<double>(amounts.limits.value_or(name).in_thousandths());
  const double allowed = static_cast<double>(most.in_thousandths());
  std::string fault;
  if (request == 0 || limit == 0) {
    fault = fmt::format("no {0} is specified or {0} is 0", request == 0 ? "request" : "limit");
  } else if (limit / request * 1000 > allowed) {  // The API server rounds in this order too.
    fault = fmt::format("provided ratio is {:f}", limit / request);
  } else {
    return std::nullopt;
  }
  return BrokenBound{
      fmt::format("{} max limit to request ratio per {} is {}, but {}", name, amounts.type, to_text(most),
                  fault),
      fmt::format("set a {} request, and a limit of at most {} times that,", name, allowed / 1000)};
}

std::optional<BrokenBound> broken_bound(const BoundedAmounts& amounts, const LimitBounds& bounds) {
  const bool has_limits = bounds.type != LimitBounds::Type::claim;
  for (const auto& [name, least] : bounds.min) {
    if (auto broken = below_minimum(amounts, name, least)) return broken;
  }
  for (const auto& [name, most] : bounds.max) {
    if (auto broken = above_maximum(amounts, name, most, has_limits)) return broken;
  }
  for (const auto& [name, most] : bounds.max_ratio) {
    if (auto broken = has_limits ? above_ratio(amounts, name, most) : std::nullopt) return broken;
  }
  return std::nullopt;
}

bool claim_exists(const Pod& pod, const ClaimUse& use, const Snapshot& snapshot) {
  return absl::c_any_of(snapshot.storage.claims, [&](const VolumeClaim& claim) {
    return claim.name == use.name && claim.ns == pod.ns;
  });
}

std::vector<BoundedAmounts> amounts_of(const Pod& pod, LimitBounds::Type type, const Snapshot& snapshot) {
  std::vector<BoundedAmounts> all;
  if (type == LimitBounds::Type::container) {
    for (const Container& each : pod.spec->containers)
      all.push_back({"Container", "container " + each.name, each.requests, each.limits});
    for (const Container& each : pod.spec->init_containers)
      all.push_back({"Container", "init container " + each.name, each.requests, each.limits});
  } else if (type == LimitBounds::Type::pod) {
    PodSpec spec = *pod.spec;
    spec.overhead = {};
    all.push_back({"Pod", "its containers together", pod_requests(spec), pod_limits(spec)});
  } else {
    for (const ClaimUse& use : pod.claims) {
      if (use.created_from && !claim_exists(pod, use, snapshot))
        all.push_back({"PersistentVolumeClaim",
                       "the claim template " + use.created_from->name,
                       {{"storage", use.created_from->traits.size}}});
    }
  }
  return all;
}

PodBlockerPtr request_above_limit(const std::vector<Container>& containers, const char* sort) {
  for (const Container& container : containers) {
    for (const auto& [name, limit] : container.limits) {
      const Quantity request = container.requests.value_or(name);
      if (!(limit < request)) continue;
      return make_blocker(
          PodBlocker::Kind::admission,
          fmt::format("{} {}: the {} request of {} must be less than or equal to the limit of {}", sort,
                      container.name, name, to_text(request), to_text(limit)),
          fmt::format("set a {} limit of at least {} on {} {}", name, to_text(request), sort,
                      container.name));
    }
  }
  return nullptr;
}

}  // namespace

void apply_limit_defaults(PodSpec& spec, const std::string& ns, const Snapshot& snapshot) {
  for (const LimitRange& range : snapshot.limit_ranges) {
    if (range.ns != ns) continue;
    spec.for_each_container([&](Container& container) {
      container.limits.fill_gaps_from(range.limits);
      container.requests.fill_gaps_from(range.requests);
    });
  }
}

PodBlockerPtr limit_blocker(const Pod& pod, const Snapshot& snapshot) {
  if (PodBlockerPtr blocker = request_above_limit(pod.spec->containers, "container")) return blocker;
  if (PodBlockerPtr blocker = request_above_limit(pod.spec->init_containers, "init container"))
    return blocker;
  for (const LimitRange& range : snapshot.limit_ranges) {
    if (range.ns != pod.ns) continue;
    for (const LimitBounds& bounds : range.bounds) {
      for (const BoundedAmounts& amounts : amounts_of(pod, bounds.type, snapshot)) {
        const std::optional<BrokenBound> broken = broken_bound(amounts, bounds);
        if (!broken) continue;
        return make_blocker(
            PodBlocker::Kind::admission,
            fmt::format("LimitRange {} refuses {}: {}", range.name, amounts.owner, broken->message),
            fmt::format("{} for {}, or change LimitRange {}/{}", broken->action, amounts.owner, range.ns,
                        range.name));
      }
    }
  }
  return nullptr;
}

}  // namespace kubestow::workload
