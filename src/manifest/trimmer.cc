#include "manifest/trimmer.h"

#include "embedded/kept_fields.h"
#include "manifest/cluster_objects.h"
#include "manifest/object_type.h"
#include "manifest/pods.h"
#include "manifest/yaml_reader.h"
#include "network/vpc_cni.h"

namespace kubestow::manifest {
namespace {

KeptFields read_kept_fields(Value rule) {
  KeptFields kept{.whole = !rule};
  for (const Value field : rule.fields()) {
    if (field.key() == "$unknown") {
      kept.is_known = field.text() == "pod" ? is_pod_spec_field : is_container_field;
    } else if (field.key() == "$matching") {
      kept.is_kept = is_open_ended_node_annotation;
    } else {
      kept.fields[std::string(field.key())] = read_kept_fields(field);
    }
  }
  return kept;
}

void also_keep(KeptFields& kept, const KeptFields& more) {
  kept.whole = kept.whole || more.whole;
  if (more.is_known != nullptr) kept.is_known = more.is_known;
  if (more.is_kept != nullptr) kept.is_kept = more.is_kept;
  for (const auto& [key, below] : more.fields) also_keep(kept.fields[key], below);
}

// Applies `rule` at a dotted path. A key may itself contain dots, as in Value::at_path, so the rule is added
// for each reading of the path that at_path() tries.
void keep_at(KeptFields& kept, const std::string& path, const KeptFields& rule) {
  if (path.empty()) return;
  also_keep(kept.fields[path], rule);
  if (const std::size_t dot = path.find('.'); dot != std::string::npos)
    keep_at(kept.fields[path.substr(0, dot)], path.substr(dot + 1), rule);
}

// Returns the rules that keep every path which the WorkloadKind reads from its resource.
KeptFields fields_read_from(const WorkloadKind& kind, const KeptFields& table) {
  KeptFields kept;
  const auto keep = [&](const std::string& path, const KeptFields& rule) {
    keep_at(kept, path.starts_with("item.") ? kind.for_each_path + path.substr(4) : path, rule);
  };
  const KeptFields whole{.whole = true};
  const auto keep_placeholders = [&](const std::string& pattern) {
    for (std::size_t open = 0; (open = pattern.find('{', open)) != std::string::npos; ++open)
      keep(pattern.substr(open + 1, pattern.find('}', open) - open - 1), whole);
  };
  for (const std::string& path :
       {kind.shards_path, kind.replicas_path, kind.selector_path, kind.roles_path, kind.resources_path})
    keep(path, whole);
  keep(kind.template_path, table.fields.at(kind.pod_metadata_path.empty() ? "$template" : "$podFields"));
  keep(kind.pod_metadata_path, table.fields.at("$labelling"));
  keep(kind.rolling_update_path, table.fields.at("$rollingUpdate"));
  keep(kind.claims_path, table.fields.at("$claim"));
  keep_placeholders(kind.pod_name);
  keep_placeholders(kind.claim_name);
  for (const Labels* labels : {&kind.selector_labels, &kind.labels}) {
    for (const auto& [key, pattern] : *labels) keep_placeholders(pattern);
  }
  for (const WorkloadKind::Addition& addition : kind.additions) {
    keep(addition.unless_path, {.whole = !addition.unless_value.empty()});
    for (const AffinityTerm& term : addition.spec.affinity) {
      for (const Requirement& requirement : term.selector.value_or(Selector{}).requirements) {
        for (const std::string& pattern : requirement.values) keep_placeholders(pattern);
      }
    }
  }
  return kept;
}

// `env` and `envFrom` are dropped unless `is_cni` says that the object is the aws-node DaemonSet. Even then,
// only the variables that are CNI settings are kept.
Json trimmed(Value value, const KeptFields& kept, bool is_cni) {
  if (kept.whole || !value) return as_json(value);
  Json result = value.type() == ValueType::list ? Json::array() : Json::object();
  if (value.type() == ValueType::list) {
    for (const Value item : value.items()) {
      if (value.key() != "env" || network::is_cni_setting(item["name"].text()))
        result.push_back(trimmed(item, kept, is_cni));
    }
  } else if (value.type() == ValueType::map) {
    for (const Value field : value.fields()) {
      const std::string_view key = field.key();
      if (!is_cni && (key == "env" || key == "envFrom")) continue;
      if (const auto rule = kept.fields.find(key); rule != kept.fields.end()) {
        result[rule->first] = trimmed(field, rule->second, is_cni);
      } else if (kept.is_kept != nullptr && kept.is_kept(key)) {
        result[std::string(key)] = as_json(field);
      } else if (kept.is_known != nullptr && !kept.is_known(key)) {
        result[std::string(key)] = Json::object();
      }
    }
  }
  return result;
}

}  // namespace

Trimmer::Trimmer(const WorkloadKinds& custom_kinds) {
  read_yaml(embedded::kept_fields, nullptr, [&](Value table) { table_ = read_kept_fields(table); });
  for (const WorkloadKind& kind : custom_kinds.all()) {
    KeptFields& kept = custom_[{kind.group, kind.kind}] = fields_read_from(kind, table_);
    if (kind.amend != nullptr) also_keep(kept, table_.fields.at(kind.kind + "." + kind.group));
  }
  const KeptFields metadata = table_.fields.at("$metadata");
  for (auto& [kind, kept] : table_.fields) also_keep(kept.fields["metadata"], metadata);
  for (auto& [kind, kept] : custom_) also_keep(kept.fields["metadata"], metadata);
}

Json Trimmer::trim(Value object, const std::string& api_version, const std::string& kind) const {
  const auto custom = custom_.find({std::string(ObjectType(api_version, kind).group), kind});
  const bool is_cni = kind == "DaemonSet" && object["metadata"]["name"].text() == "aws-node";
  Json result = {{"apiVersion", api_version}, {"kind", kind}};
  Json kept = trimmed(object, custom != custom_.end() ? custom->second : table_.fields.at(kind), is_cni);
  for (auto& field : kept.items()) result[field.key()] = std::move(field.value());
  return result;
}

}  // namespace kubestow::manifest
