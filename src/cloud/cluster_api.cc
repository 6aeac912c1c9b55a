#include <absl/algorithm/container.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <set>

#include "cloud/machine_template.h"
#include "cloud/provider.h"
#include "kube/listing.h"
#include "manifest/fields.h"

namespace kubestow::cloud {
namespace {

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
    if (const std::string& file = context.settings.management_kubeconfig; !file.empty()) {
      client_ = &management_.emplace(kube::find_cluster(file, ""));
    } else if (context.settings.is_managed_from_own_cluster) {
      client_ = &management_.emplace(kube::find_own_cluster());
    }
  }

  Inventory describe() override {
    deployments_ = served(api_group_, "MachineDeployment");
    machines_ = served(api_group_, "Machine");
    const std::string ns = only_namespace();
    Inventory inventory;
    std::string cluster;
    std::map<std::string, int> revisions;
    for (Described& each : kube::list_all(
             *client_, deployments_, ns, [&](manifest::Value object) { return read_deployment(object); },
             deadline_.stop)) {
      absl::c_move(each.warnings, std::back_inserter(inventory.warnings));
      if (!each.is_scaled) continue;
      if (const std::string other = std::exchange(cluster, each.cluster); !other.empty() && other != cluster)
        throw kube::RemoteError(
            fmt::format("groups of both {} and {} are found; name this cluster with "
                        "--node-group-auto-discovery=clusterapi:namespace=NS,clusterName=NAME",
                        other, cluster));
      add_template_capacity(each, inventory.warnings);
      revisions[each.group.name] = each.revision;
      inventory.groups.push_back(std::move(each.group));
    }
    const std::set<std::string> with_old_sets =
        groups_with_old_sets(std::move(revisions), inventory.warnings);
    const auto machines = kube::list_all(
        *client_, machines_, ns, [&](manifest::Value object) { return read_machine(object); },
        deadline_.stop);
    for (CloudGroup& group : inventory.groups) {
      int surplus = -group.desired;
      for (const Machine& machine : machines)
        surplus += machine.group == group.name && !machine.instance.is_leaving ? 1 : 0;
      std::set<std::string> sets;
      for (const Machine& machine : machines) {
        if (machine.group != group.name) continue;
        sets.insert(machine.set);
        Instance& instance = group.instances.emplace_back(machine.instance);
        // A marked Machine counts as leaving while the group has more Machines than replicas: the controller
        // has yet to act on the lower count, and deletes marked Machines first.
        if (machine.is_marked && !instance.is_leaving && surplus-- > 0) instance.is_leaving = true;
      }
      group.is_rolling_out = sets.size() > 1 || with_old_sets.contains(group.name);
    }
    return inventory;
  }

  void resize(const CloudGroup& group, int size,
              const std::vector<std::shared_ptr<const Node>>& /*wanted*/) override {
    const std::string path = path_of(deployments_, group.name) + "/scale";
    constexpr int kMostConflicts = 5;
    // The controller's writes to the status change the resourceVersion too, so a conflict is no reason to
    // stop.
    for (int conflicts = 0;; ++conflicts) {
      const Json scale = client_->call({.path = path}, deadline_.stop).json();
      if (scale.value("/spec/replicas"_json_pointer, 0) != group.desired)
        throw kube::RemoteError("another has resized it meanwhile");
      try {
        return write_or_throw(
            *client_, deadline_,
            kube::ApiCall::merge_patch(
                path, {{"metadata", {{"resourceVersion", scale["metadata"]["resourceVersion"]}}},
                       {"spec", {{"replicas", size}}}}));
      } catch (const Conflict&) {
        if (conflicts == kMostConflicts) throw;
      }
    }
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
    int revision = 0;
    std::vector<std::string> warnings;
    std::string template_group;
    std::string template_kind;
    std::string template_name;  // namespace/name
  };
  // What is read from one Machine.
  struct Machine {
    std::string group;
    Instance instance;
    bool is_marked = false;  // whether it has the delete-machine annotation
    std::string set;         // the name of its MachineSet
  };
  // What is read from one MachineSet.
  struct MachineSet {
    std::string group;
    int revision = 0;
    bool has_replicas = false;  // whether it wants any Machine, or still has one
  };

  static int revision_of(manifest::Value object) {
    int revision = 0;
    const std::string text =
        object["metadata"]["annotations"]["machinedeployment.clusters.x-k8s.io/revision"].string();
    return absl::SimpleAtoi(text, &revision) ? revision : 0;
  }

  // Returns the groups in which a MachineSet of an earlier revision has replicas. The delete-machine
  // annotation only orders the Machines of one set, and a lower count may be taken from another set. `latest`
  // has the revisions of the MachineDeployments.
  std::set<std::string> groups_with_old_sets(std::map<std::string, int> latest,
                                             std::vector<std::string>& warnings) {
    const auto read = [&](manifest::Value set) {
      const manifest::Value metadata = set["metadata"];
      return MachineSet{
          metadata["namespace"].string() + "/" + metadata["labels"][key("deployment-name")].string(),
          revision_of(set), set["spec"]["replicas"].integer() > 0 || set["status"]["replicas"].integer() > 0};
    };
    std::vector<MachineSet> sets;
    const std::optional<kube::ApiKind> kind = find_kind(api_group_, "MachineSet");
    const kube::ListSink sink = {[&] { sets.clear(); },
                                 [&](manifest::Value set) { sets.push_back(read(set)); }};
    if (!kind || kube::list_objects(*client_, *kind, only_namespace(), sink, deadline_.stop).availability !=
                     kube::Availability::available)
      warnings.emplace_back(
          "MachineSets cannot be listed, so a rollout is noticed only once it has made a Machine");
    for (const MachineSet& set : sets) latest[set.group] = std::max(latest[set.group], set.revision);
    std::set<std::string> groups;
    for (const MachineSet& set : sets) {
      if (set.has_replicas && set.revision != latest[set.group]) groups.insert(set.group);
    }
    return groups;
  }

  [[nodiscard]] std::string key(const char* name) const { return api_group_ + "/" + name; }

  static std::string path_of(const kube::ApiKind& kind, const std::string& full_name) {
    const std::size_t slash = full_name.find('/');
    return kube::api_path(kind.api_version(), kind.plural, full_name.substr(0, slash),
                          full_name.substr(slash + 1));
  }

  // Discovers the version and plural of a kind, and caches them. The result is empty if it is not installed.
  std::optional<kube::ApiKind> find_kind(const std::string& group, const std::string& kind) {
    std::optional<kube::ApiKind>& known = kinds_[{group, kind}];
    if (!known) known = kube::discover(*client_, {kind, group}, deadline_.stop);
    return known;
  }

  kube::ApiKind served(const std::string& group, const std::string& kind) {
    const std::optional<kube::ApiKind> known = find_kind(group, kind);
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
      result.warnings.push_back(
          group.name +
          ": its min-size and max-size annotations are not a range of numbers, so it is left alone");
    result.revision = revision_of(object);
    group.is_claimed = absl::c_all_of(filters_, [](const auto& terms) {
      return absl::c_any_of(terms, [](const auto& term) { return term.first == "clusterName"; });
    });
    result.cluster = ns + "/" + object["spec"]["clusterName"].string();
    const std::string option_prefix = key("autoscaling-options-");
    for (const manifest::Value annotation : annotations.fields()) {
      if (annotation.key().starts_with(option_prefix))
        group.options[std::string(annotation.key().substr(option_prefix.size()))] = annotation.string();
    }
    read_machine_template(object, group, result.warnings);
    const manifest::Value reference = object["spec"]["template"]["spec"]["infrastructureRef"];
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
    CloudGroup& group = described.group;
    if (described.template_kind.empty()) return add_infrastructure_status(Json::object(), group);
    try {
      const std::string path =
          path_of(served(described.template_group, described.template_kind), described.template_name);
      // Templates are immutable, so their status is cached. It is filled in after creation, so it is read
      // again until it has a capacity.
      Json& status = template_statuses_[path];
      if (!status.contains("capacity"))
        status = client_->call({.path = path}, deadline_.stop).json().value("status", Json::object());
      add_infrastructure_status(status, group);
    } catch (const kube::RemoteError& error) {
      add_infrastructure_status(Json::object(), group);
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
            static_cast<bool>(metadata["annotations"][key("delete-machine")]),
            metadata["labels"][key("set-name")].string()};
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
