#include "fuzz/targets.h"
#include "manifest/fields.h"
#include "manifest/yaml_reader.h"
#include "model/selector_index.h"

namespace kubestow::fuzz {

void selector(const std::string& bytes) {
  const auto try_document = [](manifest::Value document) {
    Warnings warnings;
    const Labels labels = manifest::read_labels(document["labels"]);
    if (const std::optional<Selector> pods = manifest::read_selector(document["pods"], warnings)) {
      SelectorIndex<int> index;
      index.add(*pods, 0);
      int visits = 0;
      index.for_each_candidate(labels, [&](int) { ++visits; });
      require(visits == 1 || (visits == 0 && !pods->matches(labels)),
              "the index offers a selector that matches, once");
    }
    if (const std::optional<NodeSelector> nodes = manifest::read_node_selector(document["nodes"], warnings)) {
      const auto matches_alone = [&](const NodeSelectorTerm& term) {
        return NodeSelector{{term}}.matches("n", labels);
      };
      require(nodes->matches("n", labels) == std::ranges::any_of(nodes->terms, matches_alone),
              "terms are alternatives");
    }
  };
  try {
    manifest::read_yaml(bytes, nullptr, try_document);
  } catch (const InputError&) {
    return;
  }
}

}  // namespace kubestow::fuzz
