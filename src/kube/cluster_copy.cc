#include "kube/cluster_copy.h"

#include <fmt/format.h>

#include "kube/listing.h"
#include "manifest/loader.h"
#include "manifest/trimmer.h"
#include "manifest/yaml_writer.h"

namespace kubestow {

void ClusterCopy::add(const Json& object) {
  if (format_ == Format::yaml) {
    items_ += "\n" + yaml_item(object, 0, {});
    return;
  }
  // Findings quote the lines of workloads and budgets. The far more numerous others take a line each.
  const bool is_quoted = !object.contains("/metadata/ownerReferences"_json_pointer) && object["kind"] != "Pod" && object["kind"] != "Node";
  items_ += (items_.empty() ? "\n" : ",\n") + json_text(object, is_quoted ? 1 : -1);
}

void ClusterCopy::read(ApiClient& client, const WorkloadKinds& custom_kinds, const std::string& own_namespace,
                       const std::function<void(double)>& on_progress) {
  const Trimmer trimmer(custom_kinds);
  const std::vector<ApiKind> kinds = placement_kinds(custom_kinds);
  bool has_read_any = false;
  double done = 0;
  for (const ApiKind& wanted : kinds) {
    on_progress(done++ / static_cast<double>(kinds.size()));
    const std::optional<ApiKind> kind = discover(client, wanted, {});
    if (!kind) continue;  // A custom resource that is not installed has no objects to miss.
    const ListSink sink = {[this, size = items_.size()] { items_.resize(size); },
                           [&](Value object) { add(trimmer.trim(object, kind->api_version(), kind->kind)); }};
    const Availability everywhere = list_objects(client, *kind, "", sink).availability;
    const bool only_at_home = everywhere == Availability::forbidden && kind->namespaced &&
                              list_objects(client, *kind, own_namespace, sink).availability == Availability::available;
    has_read_any = has_read_any || only_at_home || everywhere == Availability::available;
    if (everywhere == Availability::available) continue;
    gaps_.push_back(fmt::format("{} {}, so {}", kind->plural,
                                only_at_home                         ? "may be listed only in namespace " + own_namespace
                                : everywhere == Availability::absent ? "are not served as " + kind->api_version()
                                                                     : "may not be listed",
                                kind->weakens));
    if (!has_read_any && kind->kind == "Deployment")
      throw RemoteError(fmt::format("at {}, {}, and neither can nodes or workloads", client.access().server,
                                    everywhere == Availability::absent ? "pods cannot be found" : "pods cannot be listed by this user"));
  }
}

std::string ClusterCopy::text() const {
  if (format_ == Format::yaml) {
    return fmt::format("apiVersion: kubestow.dev/v1\nkind: Snapshot\nformatVersion: {}\nwarnings: {}\nitems:{}\n",
                       kSnapshotFormat, json_text(gaps_), items_.empty() ? " []" : items_);
  }
  return fmt::format(R"({{"apiVersion":"kubestow.dev/v1","kind":"Snapshot","formatVersion":{},"warnings":{},"items":[{})"
                     "\n]}}\n",
                     kSnapshotFormat, json_text(gaps_), items_);
}

}  // namespace kubestow
