#include "workload/injection.h"

#include <absl/algorithm/container.h>

namespace kubestow::workload {
namespace {

const Container* find_container(const std::vector<Container>& containers, const std::string& name) {
  const auto found = absl::c_find_if(containers, [&](const Container& each) { return each.name == name; });
  return found != containers.end() ? &*found : nullptr;
}

void infer_resources(const Container& running, const Container& written, const Container& admitted,
                     bool may_be_raised, Injection& injection) {
  Container defaults{running.name};
  Container minimums{running.name};
  for (const auto amounts : {&Container::requests, &Container::limits}) {
    for (const auto& [name, amount] : running.*amounts) {
      if (!(admitted.*amounts).contains(name)) (defaults.*amounts).set(name, amount);
      if (may_be_raised && (written.*amounts).value_or(name, amount) < amount)
        (minimums.*amounts).set(name, amount);
    }
  }
  if (defaults != Container{running.name}) injection.defaults.push_back(std::move(defaults));
  if (minimums != Container{running.name}) injection.minimums.push_back(std::move(minimums));
}

// Whether each term of `narrow` has all the requirements of some term of `wide`.
bool narrows(const NodeSelector& narrow, const NodeSelector& wide) {
  return narrow != wide && absl::c_all_of(narrow.terms, [&](const NodeSelectorTerm& term) {
           return absl::c_any_of(wide.terms, [&](const NodeSelectorTerm& other) {
             return absl::c_all_of(other.labels.requirements, [&](const Requirement& each) {
               return absl::c_linear_search(term.labels.requirements, each);
             });
           });
         });
}

Quantity scaled(Quantity amount, Quantity numerator, Quantity denominator) {
  const absl::int128 thousandths =
      absl::int128(amount.in_thousandths()) * numerator.in_thousandths() / denominator.in_thousandths();
  return Quantity::thousandths(static_cast<std::int64_t>(
      std::min<absl::int128>(thousandths, std::numeric_limits<std::int64_t>::max())));
}

void recommend(Container& container, const std::string& name, Quantity target, bool scales_limits,
               const LimitBounds& bounds) {
  target = std::max(target, bounds.min.value_or(name));
  const Quantity limit = container.limits.value_or(name);
  const Quantity request = container.requests.value_or(name, limit);
  if (Quantity() < limit && !scales_limits) {
    target = std::min(target, limit);
  } else if (Quantity() < limit && Quantity() < request) {
    const Quantity wanted = scaled(limit, target, request);
    const Quantity capped = std::min(wanted, bounds.max.value_or(name, wanted));
    if (capped < wanted) target = scaled(request, capped, limit);
    container.limits.set(name, capped);
  } else if (Quantity() < limit) {
    container.limits.set(name, target);
  }
  container.requests.set(name, target);
}

}  // namespace

std::shared_ptr<const Injection> infer_injection(const Pod& running, const PodSpec& written,
                                                 const PodSpec& admitted, bool is_certain) {
  const PodSpec& spec = *running.spec;
  // A pod that shares no container with the template is not that template's pod with something added.
  if (absl::c_none_of(spec.containers, [&](const Container& each) {
        return find_container(written.containers, each.name) != nullptr;
      }))
    return nullptr;
  Injection injection;
  PodSpec& added = injection.added;
  for (const auto list : {&PodSpec::containers, &PodSpec::init_containers}) {
    for (const Container& container : spec.*list) {
      const Container* own = find_container(written.*list, container.name);
      if (own == nullptr) {
        (added.*list).push_back(container);
        continue;
      }
      injection.early_init_containers = added.init_containers.size();
      if (!running.has_adjusted_resources) {
        infer_resources(container, *own, *find_container(admitted.*list, container.name), is_certain,
                        injection);
      }
    }
  }
  absl::c_copy_if(spec.tolerations, std::back_inserter(added.tolerations),
                  [&](const Toleration& each) { return !absl::c_linear_search(admitted.tolerations, each); });
  added.node_selector = spec.node_selector;
  added.node_selector.erase_if(
      [&](const Labels::Entry& entry) { return admitted.node_selector.contains(entry.first); });
  // A DaemonSet's controller writes the node affinity itself.
  const std::optional<NodeSelector>& before = injection.replaced_affinity = admitted.node_affinity.required;
  const std::optional<NodeSelector>& after = spec.node_affinity.required;
  if (after && !running.is_daemon() && (!before || narrows(*after, *before)))
    added.node_affinity.required = after;
  if (admitted.runtime_class.empty()) added.runtime_class = spec.runtime_class;
  if (admitted.overhead.empty()) added.overhead = spec.overhead;
  if (admitted.node_affinity.preferred.empty()) added.node_affinity.preferred = spec.node_affinity.preferred;
  if (admitted.scheduler_name.empty()) added.scheduler_name = spec.scheduler_name;
  if (added == PodSpec{} && injection.defaults.empty() && injection.minimums.empty()) return nullptr;
  return std::make_shared<const Injection>(std::move(injection));
}

void inject(PodSpec& spec, const Injection& injection) {
  spec.for_each_container([&](Container& container) {
    if (const Container* defaults = find_container(injection.defaults, container.name)) {
      container.requests.fill_gaps_from(defaults->requests);
      container.limits.fill_gaps_from(defaults->limits);
    }
    if (const Container* minimums = find_container(injection.minimums, container.name)) {
      raise_to(container.requests, minimums->requests);
      raise_to(container.limits, minimums->limits);
    }
  });
  const PodSpec& added = injection.added;
  for (const Container& container : added.containers) {
    if (find_container(spec.containers, container.name) == nullptr) spec.containers.push_back(container);
  }
  // A sidecar runs beside every init container after it, so its place matters.
  std::ptrdiff_t early = 0;
  for (std::size_t index = 0; index < added.init_containers.size(); ++index) {
    std::vector<Container>& list = spec.init_containers;
    if (find_container(list, added.init_containers[index].name) == nullptr)
      list.insert(index < injection.early_init_containers ? list.begin() + early++ : list.end(),
                  added.init_containers[index]);
  }
  if (spec.runtime_class.empty()) spec.runtime_class = added.runtime_class;
  if (spec.overhead.empty() && !spec.runtime_class.empty()) spec.overhead = added.overhead;
  for (const Toleration& toleration : added.tolerations) {
    if (!absl::c_linear_search(spec.tolerations, toleration)) spec.tolerations.push_back(toleration);
  }
  spec.node_selector.fill_gaps_from(added.node_selector);
  if (added.node_affinity.required && spec.node_affinity.required == injection.replaced_affinity)
    spec.node_affinity.required = added.node_affinity.required;
  if (spec.node_affinity.preferred.empty()) spec.node_affinity.preferred = added.node_affinity.preferred;
  if (spec.scheduler_name.empty()) spec.scheduler_name = added.scheduler_name;
}

void apply_recommendations(PodSpec& spec, const std::vector<Recommendation>& recommendations,
                           const std::string& ns, const Snapshot& snapshot) {
  if (recommendations.empty()) return;
  LimitBounds tightest;
  for (const LimitRange& range : snapshot.limit_ranges) {
    for (const LimitBounds& bounds : range.bounds) {
      if (range.ns != ns || bounds.type != LimitBounds::Type::container) continue;
      raise_to(tightest.min, bounds.min);
      for (const auto& [name, most] : bounds.max)
        tightest.max.set(name, std::min(most, tightest.max.value_or(name, most)));
    }
  }
  for (Container& container : spec.containers) {
    for (const Recommendation& recommendation : recommendations) {
      if (recommendation.container != container.name) continue;
      for (const auto& [name, target] : recommendation.requests)
        recommend(container, name, target, recommendation.scales_limits, tightest);
    }
  }
}

}  // namespace kubestow::workload
