#include "schedule/pod_counters.h"

#include <absl/algorithm/container.h>

namespace kubestow::schedule {
namespace {

// Removes the query's last `NotIn` or `DoesNotExist` requirement, and returns a query for the pods that only
// this requirement excluded. The original query equals the widened one minus the returned one. The result is
// empty, and the query unchanged, if it has no such requirement.
std::optional<PodQuery> widen(PodQuery& query) {
  std::vector<Requirement>& requirements = query.labels.requirements;
  const auto negative = std::find_if(requirements.rbegin(), requirements.rend(), [](const Requirement& each) {
    return each.op == Operator::not_in || each.op == Operator::does_not_exist;
  });
  if (negative == requirements.rend()) return std::nullopt;
  negative->op = negative->op == Operator::not_in ? Operator::in : Operator::exists;
  PodQuery excepted = query;
  requirements.erase(std::next(negative).base());
  return excepted;
}

}  // namespace

PodCounters::PodCounters(const std::map<std::string, Labels>& namespace_labels)
    : namespace_labels_(namespace_labels.begin(), namespace_labels.end()) {}

void PodCounters::add_shape(const Pod& example) {
  Labels& namespace_labels = namespace_labels_[example.ns];
  if (!namespace_labels.contains(label::kNamespaceName))
    namespace_labels.set(label::kNamespaceName, example.ns);
  const ShapeId id = shapes_.add({&example, &namespace_labels, {}});
  shapes_by_label_[LabelView("", example.ns)].push_back(id);
  for (const auto& [key, value] : *example.labels) {
    shapes_by_label_[LabelView(key, value)].push_back(id);
    shapes_by_key_[key].push_back(id);
  }

  std::vector<CounterId>& counters = shapes_[id].counters;
  matcher_index_.for_each_candidate(*example.labels, [&](const Matcher* matcher) {
    if (matches(matcher->first, id)) counters.push_back(matcher->second);
  });
  for (const AffinityTerm& term : example.spec->affinity) {
    std::optional<PodQuery> targets = query_of_bound_term(term, example.ns);
    if (!targets) continue;
    if (std::optional<PodQuery> excepted = widen(*targets))
      counters.push_back(counter_for({std::move(*excepted), term.topology_key, term.anti, term.weight, -1}));
    counters.push_back(counter_for({std::move(*targets), term.topology_key, term.anti, term.weight}));
  }
}

CounterId PodCounters::counter_for(CarriedTerm term) {
  const auto [entry, is_new] = terms_.try_emplace(std::move(term));
  if (is_new) {
    entry->second = counts_.add({});
    term_index_.add(entry->first.targets.labels, &*entry);
  }
  return entry->second;
}

CounterSum PodCounters::counter_sum_for(PodMatch match, const BoundPods& bound_pods) {
  CounterSum sum;
  if (std::optional<PodQuery> excepted = widen(match.queries.front())) {
    PodMatch exceptions = match;
    exceptions.queries.front() = std::move(*excepted);
    sum.push_back({counter_for(std::move(exceptions), bound_pods), -1});
  }
  sum.push_back({counter_for(std::move(match), bound_pods)});
  return sum;
}

void PodCounters::count(ShapeId shape, NodeId node, int sign) {
  for (const CounterId counter : shapes_[shape].counters) {
    NodeCounts& counts = counts_[counter];
    const auto entry = counts.try_emplace(node, 0).first;
    entry->second += sign;
    if (entry->second == 0) counts.erase(entry);
  }
}

CounterId PodCounters::counter_for(PodMatch match, const BoundPods& bound_pods) {
  const auto [entry, is_new] = matchers_.try_emplace(std::move(match));
  if (!is_new) return entry->second;
  const CounterId counter = entry->second = counts_.add({});
  const PodQuery& first = entry->first.queries.front();
  matcher_index_.add(first.labels, &*entry);
  for (const ShapeId shape : candidate_shapes(first)) {
    if (!matches(entry->first, shape)) continue;
    shapes_[shape].counters.push_back(counter);
    bound_pods(shape, [&](NodeId node) { ++counts_[counter][node]; });
  }
  return counter;
}

// Returns a superset of the shapes that match the query: those that meet its most selective `In` or `Exists`
// requirement, or those in its namespaces if they are fewer. The caller tests each shape.
std::vector<ShapeId> PodCounters::candidate_shapes(const PodQuery& query) const {
  using Lists = std::vector<const std::vector<ShapeId>*>;
  std::optional<Lists> best;
  std::size_t fewest = shapes_.size() + 1;
  const auto consider = [&](std::string_view key, const std::vector<std::string>& values) {
    Lists lists;
    std::size_t total = 0;
    for (const std::string& value : values) {
      const auto found = shapes_by_label_.find(LabelView(key, value));
      if (found == shapes_by_label_.end() || absl::c_linear_search(lists, &found->second)) continue;
      lists.push_back(&found->second);
      total += found->second.size();
    }
    if (total >= fewest) return;
    best = std::move(lists);
    fewest = total;
  };
  if (!query.namespace_selector) consider("", query.namespaces);
  for (const Requirement& requirement : query.labels.requirements) {
    if (requirement.op == Operator::in) consider(requirement.key, requirement.values);
    if (requirement.op != Operator::exists) continue;
    const auto found = shapes_by_key_.find(requirement.key);
    if (found == shapes_by_key_.end()) return {};
    if (found->second.size() >= fewest) continue;
    best = Lists{&found->second};
    fewest = found->second.size();
  }
  std::vector<ShapeId> shapes;
  if (best) {
    for (const auto* list : *best) shapes.insert(shapes.end(), list->begin(), list->end());
  } else {
    for (std::size_t index = 0; index < shapes_.size(); ++index)
      shapes.push_back(static_cast<ShapeId>(index));
  }
  return shapes;
}

const std::vector<const PodCounters::Carriers*>& PodCounters::terms_targeting(ShapeId shape) const {
  const ShapeEntry& entry = shapes_[shape];
  if (std::exchange(entry.terms_seen, term_count()) == term_count()) return entry.targeting;
  entry.targeting.clear();
  term_index_.for_each_candidate(*entry.example->labels, [&](const Carriers* term) {
    if (matches(term->first.targets, shape)) entry.targeting.push_back(term);
  });
  return entry.targeting;
}

bool PodCounters::matches(const PodQuery& query, ShapeId shape) const {
  const Pod& example = *shapes_[shape].example;
  return query.matches(example.ns, *shapes_[shape].namespace_labels, *example.labels);
}

bool PodCounters::matches(const PodMatch& match, ShapeId shape) const {
  return (match.counts_terminating || !shapes_[shape].example->terminating) &&
         absl::c_all_of(match.queries, [&](const PodQuery& query) { return matches(query, shape); });
}

}  // namespace kubestow::schedule
