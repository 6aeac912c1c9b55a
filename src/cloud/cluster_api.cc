#include <absl/algorithm/container.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "cloud/provider.h"
#include "kube/listing.h"
#include "manifest/fields.h"

namespace kubestow::cloud {
namespace {

// Reads Cluster Autoscaler's scale-from-zero annotations, which describe a group's node while it has none.
void read_capacity_annotations(manifest::Value annotations, CloudGroup& group) {
  const auto stated = [&](const char* key) {
    return annotations[std::string("capacity.cluster-autoscaler.kubernetes.io/") + key].string();
  };
  const std::string gpu = stated("gpu-type").empty() ? "nvidia.com/gpu" : stated("gpu-type");
  for (const auto& [key, resource] :
       std::initializer_list<std::pair<const char*, std::string>>{{"cpu", "cpu"},
                                                                  {"memory", "memory"},
                                                                  {"ephemeral-disk", "ephemeral-storage"},
                                                                  {"maxPods", "pods"},
                                                                  {"gpu-count", gpu}}) {
    if (!stated(key).empty()) group.estimated_allocatable[resource] = stated(key);
  }
  for (const auto& [key, value] : discovery_terms(stated("labels"), "")) group.spec["labels"][key] = value;
  for (const auto& [key, value] : discovery_terms(stated("taints"), "")) {
    const std::size_t colon = key.find(':');  // A taint without a value is written "key:Effect".
    const Json taint =
        taint_object(key.substr(0, colon), colon == std::string::npos ? value : key.substr(colon));
    if (!taint.is_null()) group.spec["taints"].push_back(taint);
  }
}

// Whether Cluster API copies the label with this key from a Machine to its Node.
bool reaches_node(std::string_view key) {
  const std::string_view domain = key.substr(0, key.find('/'));
  return domain == "node-role.kubernetes.io" || domain.ends_with("node-restriction.kubernetes.io") ||
         domain.ends_with("node.cluster.x-k8s.io");
}

// The provider for Cluster API. Each group is a MachineDeployment, named namespace/name, and its instances
// are Machines.
class ClusterApiProvider final : public Provider {
 public:
  explicit ClusterApiProvider(const ProviderContext& context)
      : deadline_(context.deadline), client_(&context.cluster) {
    if (const std::string other = kube::environment("CAPI_GROUP"); !other.empty()) api_group_ = other;
    for (const std::string& spec : context.settings.discovery)
      filters_.push_back(discovery_terms(spec, "clusterapi:"));
    if (filters_.empty()) filters_.emplace_back();
    if (const std::string& file = context.settings.management_kubeconfig; !file.empty())
      client_ = &management_.emplace(kube::find_cluster(file, ""));
  }

  Inventory describe() override {
    deployments_ = served(api_group_, "MachineDeployment");
    machines_ = served(api_group_, "Machine");
    const std::string ns = only_namespace();
    Inventory inventory;
    std::string cluster;
    for (Described& each : kube::list_all(
             *client_, deployments_, ns, [&](manifest::Value object) { return read_deployment(object); },
             deadline_.stop)) {
      if (!each.error_message.empty())
        inventory.warnings.push_back(each.group.name + ": " + each.error_message);
      if (!each.is_scaled) continue;
      if (const std::string other = std::exchange(cluster, each.cluster); !other.empty() && other != cluster)
        throw kube::RemoteError(
            fmt::format("groups of both {} and {} are found; name this cluster with "
                        "--node-group-auto-discovery=clusterapi:namespace=NS,clusterName=NAME",
                        other, cluster));
      add_template_capacity(each, inventory.warnings);
      inventory.groups.push_back(std::move(each.group));
    }
    const auto machines = kube::list_all(
        *client_, machines_, ns, [&](manifest::Value object) { return read_machine(object); },
        deadline_.stop);
    for (CloudGroup& group : inventory.groups) {
      int surplus = -group.desired;
      for (const Machine& machine : machines)
        surplus += machine.group == group.name && !machine.instance.is_leaving ? 1 : 0;
      for (const Machine& machine : machines) {
        if (machine.group != group.name) continue;
        Instance& instance = group.instances.emplace_back(machine.instance);
        // A marked Machine counts as leaving while the group has more Machines than replicas: the controller
        // has yet to act on the lower count, and deletes marked Machines first.
        if (machine.is_marked && !instance.is_leaving && surplus-- > 0) instance.is_leaving = true;
      }
    }
    return inventory;
  }

  void resize(const CloudGroup& group, int size,
              const std::vector<std::shared_ptr<const Node>>& /*wanted*/) override {
    const std::string path = path_of(deployments_, group.name) + "/scale";
    const Json scale = client_->call({.path = path}, deadline_.stop).json();
    if (scale.value("/spec/replicas"_json_pointer, 0) != group.desired)
      throw kube::RemoteError("another has resized it meanwhile");
    write_or_throw(*client_, deadline_,
                   kube::ApiCall::merge_patch(
                       path, {{"metadata", {{"resourceVersion", scale["metadata"]["resourceVersion"]}}},
                              {"spec", {{"replicas", size}}}}));
  }

  void terminate(const CloudGroup& group, const Instance& instance) override {
    mark(instance, kOurMark);
    try {
      resize(group, group.desired - 1, {});
    } catch (const Refused&) {
      mark(instance, nullptr);
      throw;
    }
  }

  void cancel_termination(const CloudGroup& /*group*/, const Instance& instance) override {
    const Json machine = client_->call({.path = path_of(machines_, instance.id)}, deadline_.stop).json();
    if (machine["metadata"].value("annotations", Json::object()).value(key("delete-machine"), "") == kOurMark)
      mark(instance, nullptr);
  }

 private:
  // The value that kubestow gives the delete-machine annotation, so that cancel_termination() removes no one
  // else's.
  static constexpr const char* kOurMark = "kubestow";

  // What is read from one MachineDeployment.
  struct Described {
    CloudGroup group;
    bool is_scaled = false;  // whether it is discovered, not paused, and has valid size annotations
    std::string cluster;
    std::string error_message;  // a warning for the user; empty if there is none
    std::string template_group;
    std::string template_kind;
    std::string template_name;  // namespace/name
  };
  // What is read from one Machine.
  struct Machine {
    std::string group;
    Instance instance;
    bool is_marked = false;  // whether it has the delete-machine annotation
  };

  [[nodiscard]] std::string key(const char* name) const { return api_group_ + "/" + name; }

  static std::string path_of(const kube::ApiKind& kind, const std::string& full_name) {
    const std::size_t slash = full_name.find('/');
    return kube::api_path(kind.api_version(), kind.plural, full_name.substr(0, slash),
                          full_name.substr(slash + 1));
  }

  // Discovers the version and plural of a kind, and caches them. Throws RemoteError if the kind is not
  // installed.
  kube::ApiKind served(const std::string& group, const std::string& kind) {
    std::optional<kube::ApiKind>& known = kinds_[{group, kind}];
    if (!known) known = kube::discover(*client_, {kind, group}, deadline_.stop);
    if (!known) throw kube::RemoteError(fmt::format("the cluster has no {} of {}", kind, group));
    return *known;
  }

  // The namespace to list in, if there is one discovery filter and it names one; otherwise empty, for all
  // namespaces. Listing in one namespace needs only a Role there.
  [[nodiscard]] std::string only_namespace() const {
    const auto term =
        absl::c_find_if(filters_.front(), [](const auto& each) { return each.first == "namespace"; });
    return filters_.size() == 1 && term != filters_.front().end() ? term->second : "";
  }

  [[nodiscard]] bool is_discovered(manifest::Value object) const {
    return absl::c_any_of(filters_, [&](const auto& terms) {
      return absl::c_all_of(terms, [&](const auto& term) {
        const manifest::Value actual = term.first == "namespace" ? object["metadata"]["namespace"]
                                       : term.first == "clusterName"
                                           ? object["spec"]["clusterName"]
                                           : object["metadata"]["labels"][term.first];
        return actual && actual.text() == term.second;
      });
    });
  }

  [[nodiscard]] Described read_deployment(manifest::Value object) const {
    const manifest::Value annotations = object["metadata"]["annotations"];
    const std::string ns = object["metadata"]["namespace"].string();
    Described result{{.name = ns + "/" + object["metadata"]["name"].string(),
                      .desired = object["spec"]["replicas"].integer().value_or(0)}};
    CloudGroup& group = result.group;
    const manifest::Value least = annotations[key("cluster-api-autoscaler-node-group-min-size")];
    const manifest::Value most = annotations[key("cluster-api-autoscaler-node-group-max-size")];
    if (!most || !is_discovered(object) || annotations[key("paused")] || object["spec"]["paused"].boolean())
      return result;
    result.is_scaled = absl::SimpleAtoi(least ? least.string() : "0", &group.min_size) &&
                       absl::SimpleAtoi(most.string(), &group.max_size) && group.min_size >= 0 &&
                       group.min_size <= group.max_size;
    if (!result.is_scaled)
      result.error_message =
          "its min-size and max-size annotations are not a range of numbers, so it is left alone";
    result.cluster = ns + "/" + object["spec"]["clusterName"].string();
    const std::string option_prefix = key("autoscaling-options-");
    for (const manifest::Value annotation : annotations.fields()) {
      if (annotation.key().starts_with(option_prefix))
        group.options[std::string(annotation.key().substr(option_prefix.size()))] = annotation.string();
    }
    const manifest::Value machine = object["spec"]["template"];
    for (const auto& [name, value] : manifest::read_labels(machine["metadata"]["labels"])) {
      if (reaches_node(name)) group.spec["labels"][name] = value;
    }
    read_capacity_annotations(annotations, group);
    // On Azure the failure domain is a bare number, and only the nodes or the annotations tell the zone
    // label.
    const std::string domain = machine["spec"]["failureDomain"].string();
    if (domain.find_first_not_of("0123456789") != std::string::npos)
      group.spec["zones"] = Json::array({domain});
    const manifest::Value reference = machine["spec"]["infrastructureRef"];
    const std::string version = reference["apiVersion"].string();
    result.template_group =
        reference["apiGroup"] ? reference["apiGroup"].string() : version.substr(0, version.find('/'));
    result.template_kind = reference["kind"].string();
    result.template_name = ns + "/" + reference["name"].string();
    return result;
  }

  // Adds the capacity and architecture from the status of the infrastructure machine template. What the
  // annotations state takes precedence.
  void add_template_capacity(Described& described, std::vector<std::string>& warnings) {
    if (described.template_kind.empty()) return;
    CloudGroup& group = described.group;
    try {
      const std::string path =
          path_of(served(described.template_group, described.template_kind), described.template_name);
      // Templates are immutable, so their status is cached. It is filled in after creation, so it is read
      // again until it has a capacity.
      Json& status = template_statuses_[path];
      if (!status.contains("capacity"))
        status = client_->call({.path = path}, deadline_.stop).json().value("status", Json::object());
      Json capacity = status.value("capacity", Json::object());
      capacity.update(group.estimated_allocatable);
      group.estimated_allocatable = capacity;
      const std::string architecture = status.value("/nodeInfo/architecture"_json_pointer, "");
      if (!architecture.empty()) group.spec["labels"].emplace(std::string(label::kArch), architecture);
    } catch (const kube::RemoteError& error) {
      if (!group.estimated_allocatable.contains("cpu"))
        warnings.push_back(group.name + ": its template cannot be read: " + error.what());
    }
  }

  [[nodiscard]] Machine read_machine(manifest::Value object) const {
    const manifest::Value metadata = object["metadata"];
    const manifest::Value status = object["status"];
    const std::string ns = metadata["namespace"].string() + "/";
    Instance instance{.id = ns + metadata["name"].string(),
                      .provider_id = object["spec"]["providerID"].string(),
                      .node_name = status["nodeRef"]["name"].string(),
                      .zone = object["spec"]["failureDomain"].string(),
                      .is_leaving = static_cast<bool>(metadata["deletionTimestamp"]),
                      .failure = status["failureMessage"].string()};
    if (instance.failure.empty())
      instance.failure = status.at_path("deprecated.v1beta1.failureMessage").string();
    return {ns + metadata["labels"][key("deployment-name")].string(), instance,
            static_cast<bool>(metadata["annotations"][key("delete-machine")])};
  }

  // Sets the Machine's delete-machine annotation, or removes it if `value` is null.
  void mark(const Instance& instance, const Json& value) {
    write_or_throw(
        *client_, deadline_,
        kube::ApiCall::merge_patch(path_of(machines_, instance.id),
                                   {{"metadata", {{"annotations", {{key("delete-machine"), value}}}}}}));
  }

  WriteDeadline deadline_;
  std::optional<kube::ApiClient> management_;
  kube::ApiClient* client_;
  std::string api_group_ = "cluster.x-k8s.io";
  // The terms of each discovery spec. A group must match all terms of at least one spec.
  std::vector<std::vector<std::pair<std::string, std::string>>> filters_;
  std::map<std::pair<std::string, std::string>, std::optional<kube::ApiKind>> kinds_;
  std::map<std::string, Json> template_statuses_;
  kube::ApiKind deployments_;
  kube::ApiKind machines_;
};

}  // namespace

std::unique_ptr<Provider> make_cluster_api_provider(const ProviderContext& context) {
  return std::make_unique<ClusterApiProvider>(context);
}

}  // namespace kubestow::cloud
