#include "support/random_model.h"

#include <rapidcheck.h>

#include "support/scene.h"

namespace kubestow::test {

Snapshot RandomModel::surroundings() {
  Snapshot snapshot;
  snapshot.namespace_labels = {{"red", {{"team", "one"}}}};
  snapshot.services.push_back({"red", Selector::of({{"app", "web"}})});
  for (const std::string name : {"shared", "exclusive"}) {
    const unsigned modes = name == "shared" ? access::kReadWriteOnce : access::kReadWriteOncePod;
    snapshot.storage.volumes.push_back(
        {.name = name, .node_affinity = NodeSelector::of({{{kZoneKey, Operator::in, {"a", "b"}}}})});
    snapshot.storage.claims.push_back({.ns = "red",
                                       .name = name,
                                       .traits = {.access_modes = modes},
                                       .volume_name = name,
                                       .bind_completed = true});
  }
  return snapshot;
}

std::shared_ptr<Node> RandomModel::node() {
  auto node = std::make_shared<Node>();
  node->name = "node-" + std::to_string(made_++);
  if (dice_.percent(95)) node->labels.set(kHostKey, dice_.percent(5) ? "shared-host" : node->name);
  if (dice_.percent(90)) node->labels.set(kZoneKey, dice_.pick({"a", "a", "b", "b", "c", ""}));
  if (dice_.percent(85)) node->labels.set("rack", std::to_string(dice_.between(1, 6)));
  for (const char* key : {"dedicated", "spot"}) {
    if (dice_.percent(20))
      node->taints.push_back(
          {key, "x", dice_.pick({TaintEffect::no_schedule, TaintEffect::prefer_no_schedule})});
  }
  node->cordoned = dice_.percent(5);
  node->allocatable = {
      {"cpu", Quantity::thousandths(dice_.pick({0, 1930, 4000, 7910, 16000}))},
      {"memory", Quantity::units(dice_.between(1000, 30000) * kMebibyte + dice_.between(0, 999))},
      {"pods", Quantity::units(dice_.pick({2, 5, 110, 110}))}};
  if (dice_.percent(40)) node->allocatable.set("example.com/gpu", Quantity::units(2));
  if (dice_.percent(30)) node->images.push_back({"big:1", 900 * kMebibyte});
  return node;
}

std::string RandomModel::topology_key() { return dice_.pick<const char*>({kHostKey, kZoneKey, "rack"}); }

std::optional<Selector> RandomModel::selector(const std::string& own_app) {
  const std::string other = dice_.pick({"web", "db", "cache"});
  if (dice_.percent(55)) return Selector::of({{"app", own_app}});
  return dice_.pick<std::optional<Selector>>(
      {std::nullopt, Selector{}, Selector{{{"app", Operator::in, {other, own_app, other}}}},
       Selector::of({{"app", other}}), Selector{{{"app", Operator::not_in, {other}}}},
       Selector{{{"tier", Operator::exists, {}}}}});
}

NodeSelector RandomModel::node_selector() {
  return NodeSelector::of({{dice_.pick<Requirement>({{kZoneKey, Operator::in, {"a", "c"}},
                                                     {kZoneKey, Operator::not_in, {"a"}},
                                                     {"rack", Operator::greater_than, {"2"}}})}});
}

Container RandomModel::container() {
  Container container{.name = "main", .image = dice_.pick({"big:1", "other:1"})};
  if (dice_.percent(80))
    container.requests.set("cpu", Quantity::thousandths(dice_.pick({0, 50, 333, 1000, 2500})));
  if (dice_.percent(70))
    container.requests.set("memory", Quantity::units(dice_.between(0, 2000) * kMebibyte));
  if (dice_.percent(10)) container.requests.set("example.com/gpu", Quantity::units(1));
  if (dice_.percent(15))
    container.ports.push_back(
        {80, dice_.pick({"TCP", "TCP", "UDP"}), dice_.pick({"", "10.0.0.1", "10.0.0.2"})});
  return container;
}

AffinityTerm RandomModel::affinity_term(const std::string& own_app) {
  AffinityTerm term{dice_.percent(60), dice_.percent(35) ? 0 : dice_.between(1, 100), topology_key(),
                    selector(own_app)};
  if (dice_.percent(15)) term.namespaces = {"green"};
  if (dice_.percent(20)) {
    term.namespace_selector = dice_.pick<Selector>(
        {{}, Selector::of({{"team", "one"}}), {{{"team", Operator::does_not_exist, {}}}}});
  }
  return term;
}

PodSpec RandomModel::spec(const std::string& own_app) {
  PodSpec spec;
  spec.containers.push_back(container());
  if (dice_.percent(10)) spec.node_selector.set(kZoneKey, "b");
  if (dice_.percent(15)) spec.node_affinity.required = node_selector();
  while (dice_.percent(25)) spec.node_affinity.preferred.push_back({dice_.between(1, 100), node_selector()});
  if (dice_.percent(40)) spec.tolerations.push_back({dice_.pick({"", "spot"}), std::nullopt, std::nullopt});
  while (dice_.percent(45)) spec.affinity.push_back(affinity_term(own_app));
  if (!spec.affinity.empty() && dice_.percent(20)) spec.affinity.push_back(spec.affinity.back());
  while (dice_.percent(45)) {
    const bool hard = dice_.percent(50);
    spec.spread.push_back({topology_key(),
                           dice_.pick({1, 1, 2}),
                           hard,
                           selector(own_app),
                           {},
                           hard ? dice_.pick({1, 1, 3, 5}) : 1,
                           dice_.percent(70),
                           dice_.percent(30)});
  }
  return spec;
}

std::shared_ptr<Pod> RandomModel::pod() {
  auto pod = std::make_shared<Pod>();
  const std::string app = dice_.pick({"web", "db", "cache"});
  pod->name = "pod-" + std::to_string(made_++);
  pod->ns = dice_.pick({"red", "red", "red", "green"});
  Labels labels = {{"app", app}};
  if (dice_.percent(30)) labels.set("tier", "front");
  pod->labels = std::make_shared<const Labels>(labels);
  pod->spec = std::make_shared<const PodSpec>(spec(app));
  if (dice_.percent(50)) pod->controller_selector = std::make_shared<const Selector>(Selector::of(labels));
  if (pod->ns == "red" && dice_.percent(12))
    pod->claims.push_back({dice_.pick({"shared", "exclusive"}), nullptr});
  pod->terminating = dice_.percent(8);
  return pod;
}

std::uint64_t any_seed() {
  return *rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>()));
}

}  // namespace kubestow::test
