#include "cloud/provider.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

namespace kubestow::cloud {

std::vector<Json> Inventory::objects(const std::vector<std::string>& daemon_sets) const {
  const bool has_other_network =
      absl::c_any_of(daemon_sets, [](const std::string& name) { return name.starts_with("kube-system/"); }) &&
      absl::c_none_of(daemon_sets, [](const std::string& name) { return name.ends_with("/aws-node"); });
  std::vector<Json> objects = has_other_network ? std::vector<Json>() : subnets;
  for (const CloudGroup& group : groups) {
    if (group.spec.is_null()) continue;
    Json spec = group.spec;
    spec.update(Json{{"minSize", group.min_size}, {"maxSize", group.max_size}});
    if (has_other_network || subnets.empty()) spec.erase("subnets");
    Json ids = Json::array();
    for (const Instance& instance : group.instances) {
      if (!instance.provider_id.empty()) ids.push_back(instance.provider_id);
    }
    objects.push_back({{"apiVersion", "kubestow.dev/v1"},
                       {"kind", "NodeGroup"},
                       {"metadata", {{"name", group.name}}},
                       {"spec", spec},
                       {"status",
                        {{"providerIDs", ids},
                         {"estimatedAllocatable", group.estimated_allocatable},
                         {"mixesTypes", group.mixes_types}}}});
    for (const auto& [driver, limit] : group.estimated_volume_limits)
      objects.back()["status"]["estimatedVolumeLimits"][driver] = limit;
  }
  return objects;
}

std::unique_ptr<Provider> make_provider(const ProviderContext& context) {
  const std::string& name = context.settings.name;
  if (name != "aws" && !context.settings.listed.empty())
    throw InputError("--nodes is only for --provider aws");
#define PROVIDER(known, make) \
  if (name == (known)) return make(context);
#include "cloud/providers.def"
  throw InputError("there is no provider named " + name);
}

std::vector<std::string> provider_names() {
  return {
#define PROVIDER(name, make) name,
#include "cloud/providers.def"
  };
}

std::vector<std::pair<std::string, std::string>> discovery_terms(const std::string& spec,
                                                                 const std::string& prefix) {
  if (!spec.starts_with(prefix))
    throw InputError(fmt::format("--node-group-auto-discovery: \"{}\" does not begin with {}", spec, prefix));
  std::vector<std::pair<std::string, std::string>> terms;
  const std::string list = spec.substr(prefix.size());
  for (const absl::string_view term : absl::StrSplit(list, ',', absl::SkipEmpty()))
    terms.push_back(absl::StrSplit(term, absl::MaxSplits('=', 1)));
  return terms;
}

Json taint_object(const std::string& key, const std::string& value_and_effect) {
  const std::size_t colon = value_and_effect.rfind(':');
  const std::string effect = value_and_effect.substr(colon + 1);
  if (key.empty() || (effect != "NoSchedule" && effect != "NoExecute" && effect != "PreferNoSchedule"))
    return {};
  return {{"key", key},
          {"value", colon == std::string::npos ? "" : value_and_effect.substr(0, colon)},
          {"effect", effect}};
}

Json resources_object(const ResourceList& resources) {
  Json object = Json::object();
  for (const auto& [name, quantity] : resources)
    object[name] = fmt::format("{}{}", scheduler_amount(name, quantity), name == "cpu" ? "m" : "");
  return object;
}

void write_or_throw(kube::ApiClient& client, const WriteDeadline& deadline, kube::ApiCall call) {
  call.time_allowed = deadline.time_allowed;
  const kube::ApiReply reply = client.call(call);
  if (reply.status == 400 || reply.status == 403 || reply.status == 422) throw Refused(reply.error_message());
  if (reply.status == 409) throw Conflict(reply.error_message());
  if (!reply.ok()) throw kube::RemoteError(reply.error_message());
}

}  // namespace kubestow::cloud
