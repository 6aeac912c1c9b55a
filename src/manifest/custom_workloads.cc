#include "manifest/custom_workloads.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "manifest/pods.h"
#include "manifest/storage.h"
#include "manifest/unknown_fields.h"
#include "manifest/update_strategy.h"
#include "manifest/workloads.h"

namespace kubestow::manifest {
namespace {

constexpr int kMostShards = 1000;

// Reads one pod set of a custom resource: the whole resource, one item of its `forEach` list, or one shard.
class PodSetReader {
 public:
  PodSetReader(const WorkloadKind& kind, Value object, Value item, std::size_t index, int shard,
               Warnings& warnings)
      : kind_(kind), object_(object), item_(item), index_(index), shard_(shard), warnings_(warnings) {}

  PodSet read() {
    PodSet set;
    set.controller = kind_.controller;
    set.name = expand(kind_.pod_name) + (shard_ > 0 ? fmt::format("-shard-{}", shard_) : "");
    set.replicas = at(kind_.replicas_path).replica_count();
    set.replicas_line = at(kind_.replicas_path).line();
    set.default_replicas = kind_.default_replicas;
    set.revision_label = kind_.revision_label;
    if (set.controller == Controller::deployment) set.update = UpdateStrategy::of_deployment();
    read_rolling_update(at(kind_.rolling_update_path), set.controller, set.update);
    set.ordered = !kind_.parallel;
    set.paths = paths();
    const Value pod = at(kind_.template_path);
    set.pod = kind_.pod_metadata_path.empty()
                  ? read_pod_template(pod["metadata"], pod["spec"], warnings_)
                  : read_pod_template(at(kind_.pod_metadata_path), pod, warnings_, true);
    add_labels(set);
    add_main_container(set.pod.spec);
    for (const WorkloadKind::Addition& addition : kind_.additions) add(addition, set.pod.spec);
    set.claim_templates = claim_templates();
    return set;
  }

 private:
  // Paths start at the resource, or with "item." at the current item of `forEach`.
  [[nodiscard]] Value at(std::string_view path) const {
    constexpr std::string_view kItem = "item.";
    return path.starts_with(kItem) ? item_.at_path(path.substr(kItem.size())) : object_.at_path(path);
  }

  // Converts a dotted path to a JSON pointer from the root of the resource. An empty path stays empty.
  [[nodiscard]] std::string pointer(const std::string& path) const {
    if (path.empty()) return "";
    const std::string whole = path.starts_with("item.")
                                  ? fmt::format("{}.{}{}", kind_.for_each_path, index_, path.substr(4))
                                  : path;
    return "/" + absl::StrReplaceAll(whole, {{".", "/"}});
  }

  [[nodiscard]] FieldPaths paths() const {
    const std::string pod = pointer(kind_.template_path);
    const bool embedded = !kind_.pod_metadata_path.empty();
    return {embedded ? pointer(kind_.pod_metadata_path) : pod + "/metadata", embedded ? pod : pod + "/spec",
            at(kind_.rolling_update_path) ? pointer(kind_.rolling_update_path) : ""};
  }

  // Replaces each {path} in the pattern with the value at that path, and {shard} with the shard's index.
  [[nodiscard]] std::string expand(std::string_view pattern) const {
    const std::size_t open = pattern.find('{');
    const std::size_t close = pattern.find('}', open);
    if (close == std::string_view::npos) return std::string(pattern);
    const std::string_view path = pattern.substr(open + 1, close - open - 1);
    return std::string(pattern.substr(0, open)) +
           (path == "shard" ? std::to_string(shard_) : at(path).scalar()) + expand(pattern.substr(close + 1));
  }

  void add_labels(PodSet& set) const {
    Labels& labels = set.pod.labels;
    set.selector = read_selector(at(kind_.selector_path), warnings_).value_or(Selector{});
    for (const auto& [key, pattern] : kind_.selector_labels) {
      labels.set(key, expand(pattern));
      set.selector.require(key, Operator::in, expand(pattern));
    }
    for (const auto& [key, pattern] : kind_.labels) {
      if (std::string value = expand(pattern); !value.empty()) labels.set_if_absent(key, std::move(value));
    }
    const Value roles = at(kind_.roles_path);
    const std::vector<std::string> words =
        roles.type() == ValueType::text ? std::vector{roles.string()} : roles.strings();
    for (const WorkloadKind::RoleLabel& role : kind_.role_labels) {
      const bool held = !roles || absl::c_find_first_of(words, role.words) != words.end();
      labels.set_if_absent(role.label, held ? "true" : "false");
    }
    if (set.selector.empty()) set.selector = Selector::of(labels);
  }

  static Container& container_named(std::vector<Container>& containers, const std::string& name) {
    const auto found = absl::c_find_if(containers, [&](const Container& c) { return c.name == name; });
    if (found != containers.end()) return *found;
    containers.emplace_back().name = name;
    return containers.back();
  }

  void add_main_container(PodSpec& spec) const {
    if (kind_.main_container.empty()) return;
    Container& container = container_named(spec.containers, kind_.main_container);
    const Value resources = at(kind_.resources_path);
    container.requests.fill_gaps_from(read_pod_resources(resources["requests"]));
    container.limits.fill_gaps_from(read_pod_resources(resources["limits"]));
  }

  // Adds the operator's containers. A container that the resource lists itself gets the operator's requests
  // and limits only if it has neither.
  static void add_containers(const std::vector<Container>& defaults, std::vector<Container>& containers) {
    for (const Container& supplied : defaults) {
      Container& container = container_named(containers, supplied.name);
      if (!container.requests.empty() || !container.limits.empty()) continue;
      container.requests = supplied.requests;
      container.limits = supplied.limits;
    }
  }

  void add(const WorkloadKind::Addition& addition, PodSpec& spec) const {
    const Value condition = at(addition.unless_path);
    if (condition && (addition.unless_value.empty() || condition.scalar() == addition.unless_value)) return;
    add_containers(addition.spec.containers, spec.containers);
    add_containers(addition.spec.init_containers, spec.init_containers);
    for (AffinityTerm term : addition.spec.affinity) {
      if (!term.selector) continue;
      for (Requirement& requirement : term.selector->requirements) {
        for (std::string& value : requirement.values) value = expand(value);
      }
      spec.affinity.push_back(std::move(term));
    }
  }

  [[nodiscard]] std::vector<VolumeClaim> claim_templates() const {
    const Value claims = at(kind_.claims_path);
    if (claims.type() == ValueType::map) {
      const Value name = claims["metadata"]["name"];
      return {read_claim_template(claims, name ? name.string() : expand(kind_.claim_name), warnings_)};
    }
    std::vector<VolumeClaim> templates = read_claim_templates(claims, warnings_);
    if (templates.empty() && kind_.default_claim) templates.push_back(*kind_.default_claim);
    return templates;
  }

  const WorkloadKind& kind_;
  Value object_;
  Value item_;
  std::size_t index_;
  int shard_;
  Warnings& warnings_;
};

bool has_field(Value value, std::span<const std::string_view> names, int levels = 8) {
  if (levels == 0 || (value.type() != ValueType::map && value.type() != ValueType::list)) return false;
  bool found = false;
  for (const Value child : value.type() == ValueType::map ? value.fields() : value.items()) {
    found = found || absl::c_linear_search(names, child.key()) || has_field(child, names, levels - 1);
  }
  return found;
}

// Returns the sets by item of `forEach`, and for each item by shard.
std::vector<PodSet> read_described_sets(Value object, const WorkloadKind& kind, Warnings& warnings) {
  if (kind.pod_metadata_path.empty()) warn_of_misplaced_rules(object["spec"], warnings);
  const std::vector<Value> items =
      kind.for_each_path.empty()
          ? std::vector{object}
          : object.at_path(kind.for_each_path).map_items([](Value item) { return item; });
  const int shards = object.at_path(kind.shards_path).integer(0, kMostShards).value_or(1);
  std::vector<PodSet> sets;
  for (std::size_t index = 0; index < items.size(); ++index) {
    for (int shard = 0; shard < shards; ++shard)
      sets.push_back(PodSetReader(kind, object, items[index], index, shard, warnings).read());
  }
  return sets;
}

}  // namespace

Workload read_custom_workload(Value object, const Metadata& metadata, const WorkloadKind& kind,
                              Warnings& warnings) {
  Workload workload = workload_named(object, kind.kind, metadata);
  workload.custom = true;
  if (!kind.template_path.empty()) workload.sets = read_described_sets(object, kind, warnings);
  if (kind.amend != nullptr) kind.amend(object, workload, warnings);
  const auto is_empty = [](const PodSet& set) {
    return set.pod.spec.containers.empty() && set.template_ref.workload.empty();
  };
  if (std::erase_if(workload.sets, is_empty) > 0)
    warnings.add(metadata.source, fmt::format("{} has no containers at {}, so its pods are not planned",
                                              workload.full_name(), kind.template_path));
  return workload;
}

bool has_pod_spec_fields(Value object) {
  static constexpr std::array<std::string_view, 4> kNames = {"containers", "podTemplate", "podAntiAffinity",
                                                             "topologySpreadConstraints"};
  return has_field(object["spec"], kNames);
}

bool seems_to_make_pods(Value object, std::string_view kind) {
  // Operators that hide the pod spec still ask for a number of pods, an image or some of its fields.
  static constexpr std::array<std::string_view, 12> kNames = {
      "replicas", "instances", "numberOfInstances", "members",  "size",     "nodeCount",
      "image",    "imageName", "container",         "requests", "affinity", "tolerations"};
  constexpr int kLevels = 4;
  return kind.ends_with("Cluster") || has_pod_spec_fields(object) ||
         has_field(object["spec"], kNames, kLevels);
}

}  // namespace kubestow::manifest
