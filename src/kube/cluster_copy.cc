#include "kube/cluster_copy.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "kube/listing.h"
#include "manifest/trimmer.h"
#include "manifest/workloads.h"
#include "manifest/yaml_writer.h"

namespace kubestow::kube {

namespace {

// Old ReplicaSets and finished Jobs are many, and make no pods.
bool is_idle(manifest::Value workload, std::string_view kind) {
  return (kind == "ReplicaSet" && workload["spec"]["replicas"].integer() == 0) ||
         workload["status"]["completionTime"];
}

}  // namespace

std::string server_version(ApiClient& client) {
  const ApiReply reply = client.call({.path = "/version"}, {});
  const Json answer = Json::parse(reply.body, nullptr, false);
  const std::optional<KubernetesVersion> version =
      reply.ok() && answer.is_object() && answer.value("gitVersion", Json()).is_string()
          ? KubernetesVersion::parse(answer.value("gitVersion", ""))
          : std::nullopt;
  return version ? version->text() : "";
}

void ClusterCopy::add(const Json& object) {
  if (object["kind"] == "DaemonSet")
    daemon_sets_.push_back(object["metadata"].value("namespace", "") + "/" +
                           object["metadata"].value("name", ""));
  if (format_ == Format::yaml) {
    items_ += "\n" + manifest::yaml_item(object, 0, {});
    return;
  }
  // Findings quote source lines of workloads and budgets, so those get a line for each field. Pods, nodes and
  // owned objects are far more numerous, and take one line each.
  const bool is_quoted = !object.contains("/metadata/ownerReferences"_json_pointer) &&
                         object["kind"] != "Pod" && object["kind"] != "Node";
  items_ += (items_.empty() ? "\n" : ",\n") + manifest::json_text(object, is_quoted ? 1 : -1);
}

void ClusterCopy::add_gap(std::string gap) {
  if (!absl::c_linear_search(gaps_, gap)) gaps_.push_back(std::move(gap));
}

void ClusterCopy::add_dry_run(const std::string& kind, const std::string& ns, const Json& workload) {
  DryRunner::Answer answer = dry_runner_->ask(kind, ns, workload);
  if (!answer.dry_run.is_null()) add(answer.dry_run);
  if (!answer.gap.empty()) add_gap(std::move(answer.gap));
}

// Adds the object only if the loader can read it, and otherwise records a gap. The API server accepts some
// objects that are past kubestow's limits, and one such object must not make the whole snapshot unreadable.
void ClusterCopy::add_if_readable(const Json& object, manifest::Loader& validator) {
  try {
    validator.load_text(manifest::json_text(object), kClusterSource);
    add(object);
  } catch (const InputError& error) {
    const Json metadata = object.value("metadata", Json::object());
    const std::string ns = metadata.value("namespace", "");
    add_gap(fmt::format("{}/{}{} is left out of every answer: {}", object.value("kind", ""),
                        ns.empty() ? "" : ns + "/", metadata.value("name", ""), error.cause()));
  }
  // The loader is used only for checking, so it is emptied now and then to bound its memory.
  constexpr std::size_t kObjectsBetweenSweeps = 1024;
  if (++objects_tried_ % kObjectsBetweenSweeps == 0) validator.finish();
}

void ClusterCopy::read(ApiClient& client, const manifest::WorkloadKinds& custom_kinds,
                       const std::string& own_namespace, const std::function<void(double)>& on_progress) {
  const manifest::Trimmer trimmer(custom_kinds);
  manifest::Loader validator(own_namespace, manifest::Loader::Purpose::answers, custom_kinds);
  const std::vector<ApiKind> kinds = placement_kinds(custom_kinds);
  bool has_core_kind = false;
  double done = 0;
  for (const ApiKind& wanted : kinds) {
    on_progress(done++ / static_cast<double>(kinds.size()));
    const std::optional<ApiKind> kind = discover(client, wanted, {});
    if (!kind) continue;  // A custom resource that is not installed has no objects to miss.
    const bool is_asked = dry_runner_ != nullptr && manifest::is_built_in_workload(kind->group, kind->kind);
    std::vector<Json> asked;
    const ListSink sink = {[&, size = items_.size(), gaps = gaps_.size()] {
                             asked.clear();
                             items_.resize(size);
                             gaps_.resize(gaps);
                           },
                           [&](manifest::Value object) {
                             add_if_readable(trimmer.trim(object, kind->api_version(), kind->kind),
                                             validator);
                             if (is_asked && !is_idle(object, kind->kind))
                               asked.push_back(manifest::as_json(object));
                           }};
    const Availability everywhere = list_objects(client, *kind, "", sink).availability;
    const bool only_in_own_namespace =
        everywhere == Availability::forbidden && kind->namespaced &&
        list_objects(client, *kind, own_namespace, sink).availability == Availability::available;
    for (const Json& workload : asked)
      add_dry_run(kind->kind, workload.value("/metadata/namespace"_json_pointer, ""), workload);
    const bool is_core_kind = kind->kind == "Pod" || kind->kind == "Node" ||
                              manifest::is_built_in_workload(kind->group, kind->kind) ||
                              custom_kinds.find(kind->group, kind->kind) != nullptr;
    has_core_kind =
        has_core_kind || (is_core_kind && (only_in_own_namespace || everywhere == Availability::available));
    if (everywhere == Availability::available) continue;
    add_gap(fmt::format("{} {}, so {}", kind->plural,
                        only_in_own_namespace ? "may be listed only in namespace " + own_namespace
                        : everywhere == Availability::absent ? "are not served as " + kind->api_version()
                                                             : "may not be listed",
                        kind->impact_if_missing));
  }
  if (!has_core_kind)
    throw RemoteError(
        fmt::format("pods, nodes and workloads cannot be listed by this user at {}, not even in namespace {}",
                    client.access().server, own_namespace));
  version_ = server_version(client);
}

std::string ClusterCopy::text() const {
  if (format_ == Format::yaml) {
    return fmt::format(
        "apiVersion: kubestow.dev/v1\nkind: Snapshot\nformatVersion: {}\nkubernetesVersion: "
        "\"{}\"\nwarnings: {}\nitems:{}\n",
        manifest::kSnapshotFormat, version_, manifest::json_text(gaps_), items_.empty() ? " []" : items_);
  }
  return fmt::format(
      R"({{"apiVersion":"kubestow.dev/v1","kind":"Snapshot","formatVersion":{},"kubernetesVersion":"{}","warnings":{},"items":[{})"
      "\n]}}\n",
      manifest::kSnapshotFormat, version_, manifest::json_text(gaps_), items_);
}

}  // namespace kubestow::kube
