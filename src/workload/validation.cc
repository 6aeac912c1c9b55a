#include "workload/validation.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <fmt/format.h>

namespace kubestow::workload {
namespace {

bool is_alphanumeric(char letter) { return absl::ascii_isalnum(static_cast<unsigned char>(letter)); }

bool is_word(std::string_view text, std::size_t longest, std::string_view punctuation) {
  return !text.empty() && text.size() <= longest && is_alphanumeric(text.front()) &&
         is_alphanumeric(text.back()) && absl::c_all_of(text, [&](char letter) {
           return is_alphanumeric(letter) || punctuation.find(letter) != std::string_view::npos;
         });
}

bool is_label_value(std::string_view text) { return text.empty() || is_word(text, 63, "-_."); }

bool is_label_key(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) return is_word(text, 63, "-_.");
  const std::string prefix(text.substr(0, slash));
  return is_word(prefix, 253, "-.") && prefix == absl::AsciiStrToLower(prefix) &&
         is_word(text.substr(slash + 1), 63, "-_.");
}

// A collector of SpecFaults, which attributes each fault to the field that was last passed to at().
class Validator {
 public:
  explicit Validator(const Labels& labels) : labels_(labels) {}

  void at(PlacementField field, std::size_t nth = 0) { here_ = {field, nth}; }
  void require(bool holds, std::string message) {
    if (!holds) faults.push_back({here_.field, here_.nth, std::move(message), here_.quantity});
  }

  // A missing key is a fault that the reader has reported.
  void check_key(const std::string& key) {
    require(key.empty() || is_label_key(key), fmt::format("\"{}\" is not a valid label key", key));
  }

  void check_selector(const Selector& selector) {
    for (const Requirement& requirement : selector.requirements) {
      check_key(requirement.key);
      for (const std::string& value : requirement.values)
        require(is_label_value(value), fmt::format("\"{}\" is not a valid label value", value));
    }
  }

  void check_selection(const std::optional<Selector>& selector,
                       const std::vector<std::string>& match_label_keys, bool whatever_the_labels = false) {
    if (!selector) return require(match_label_keys.empty(), "matchLabelKeys needs a labelSelector");
    check_selector(*selector);
    for (const Requirement& requirement : selector->requirements) {
      require((!whatever_the_labels && !labels_.contains(requirement.key)) ||
                  !absl::c_linear_search(match_label_keys, requirement.key),
              requirement.key + " is in both matchLabelKeys and labelSelector");
    }
  }

  void check_resources(const Container& container) {
    for (const auto& [name, request] : container.requests) {
      here_.quantity = quantity_name(container.name, false, name);
      const Quantity* limit = container.limits.find(name);
      const bool extended =
          name.find('/') != std::string::npos && name.find("kubernetes.io/") == std::string::npos;
      if (extended || name.starts_with("hugepages-")) {
        require(
            limit != nullptr && *limit == request,
            fmt::format("container {} needs a limit on {} that equals its request", container.name, name));
        require(request.in_thousandths() % 1000 == 0, name + " must be a whole number");
      } else if (limit != nullptr) {
        require(!(*limit < request), fmt::format("container {} requests {} of {}, more than its limit of {}",
                                                 container.name, to_text(request), name, to_text(*limit)));
      }
    }
  }

  std::vector<SpecFault> faults;

 private:
  const Labels& labels_;
  SpecFault here_;
};

}  // namespace

std::vector<SpecFault> validate(const PodSpec& spec, const Labels& labels, const KubernetesVersion& version) {
  Validator validator(labels);
  std::size_t nth = 0;
  for (const auto* containers : {&spec.containers, &spec.init_containers}) {
    for (const Container& container : *containers) {
      validator.at(PlacementField::requests, nth++);
      validator.check_resources(container);
    }
  }
  validator.at(PlacementField::node_selector);
  validator.check_selector(Selector::of(spec.node_selector));
  validator.at(PlacementField::node_affinity);
  if (spec.node_affinity.required && version.has(Feature::validates_node_affinity_values)) {
    for (const NodeSelectorTerm& term : spec.node_affinity.required->terms)
      validator.check_selector(term.labels);
  }
  validator.at(PlacementField::toleration);
  for (const Toleration& toleration : spec.tolerations)
    validator.require(!toleration.expires || toleration.effect == TaintEffect::no_execute,
                      "tolerationSeconds needs the effect NoExecute");
  for (std::size_t index = 0; index < spec.spread.size(); ++index) {
    const SpreadConstraint& constraint = spec.spread[index];
    validator.at(PlacementField::spread, index);
    validator.check_selection(constraint.selector, constraint.match_label_keys,
                              !version.has(Feature::merges_spread_label_keys));
    const auto is_twin = [&](const SpreadConstraint& other) {
      return other.topology_key == constraint.topology_key && other.hard == constraint.hard;
    };
    validator.require(absl::c_none_of(std::span(spec.spread).first(index), is_twin),
                      "an earlier constraint has the same topologyKey and whenUnsatisfiable");
  }
  for (std::size_t index = 0; index < spec.affinity.size(); ++index) {
    validator.at(PlacementField::affinity_term, index);
    validator.check_key(spec.affinity[index].topology_key);
    validator.check_selection(spec.affinity[index].selector, spec.affinity[index].match_label_keys);
  }
  return std::move(validator.faults);
}

}  // namespace kubestow::workload
