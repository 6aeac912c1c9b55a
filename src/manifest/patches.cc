#include "manifest/patches.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "manifest/files.h"
#include "model/spelling.h"

namespace kubestow::manifest {
namespace {

constexpr const char* kDirective = "$patch";

// Returns the key by which the items of this list merge, or "" if a patch replaces the list.
std::string merge_key_of(const std::string& list) {
  static const Labels kKeys = {{"containers", "name"},
                               {"initContainers", "name"},
                               {"env", "name"},
                               {"volumes", "name"},
                               {"imagePullSecrets", "name"},
                               {"schedulingGates", "name"},
                               {"resourceClaims", "name"},
                               {"volumeMounts", "mountPath"},
                               {"ports", "containerPort"},
                               {"topologySpreadConstraints", "topologyKey"}};
  return kKeys.value_or(list);
}

bool says(const Json& patch, const char* directive) {
  return patch.is_object() && patch.contains(kDirective) && patch[kDirective] == directive;
}

void merge_list(Json& list, const Json& patch, const std::string& name, const std::string& key) {
  if (!list.is_array() ||
      absl::c_any_of(patch, [](const Json& item) { return says(item, "replace") && item.size() == 1; }))
    list = Json::array();
  for (const Json& item : patch) {
    if (says(item, "replace") && item.size() == 1) continue;
    if (!item.is_object() || !item.contains(key))
      throw InputError(fmt::format("each item of {} needs its {}", name, key));
    auto found = absl::c_find_if(list, [&](const Json& each) {
      return each.is_object() && each.contains(key) && each[key] == item[key];
    });
    if (says(item, "delete")) {
      if (found != list.end()) list.erase(found);
    } else {
      merge_patch(found != list.end() ? *found : list.emplace_back(Json::object()), item);
    }
  }
}

std::string without_namespace(const std::string& name) {
  return name.substr(0, name.find('/')) + name.substr(name.rfind('/'));
}

std::string target_of(const Json& patch, const std::map<std::string, Json>& objects,
                      const std::string& default_namespace) {
  std::string name = name_of_object(patch, default_namespace);
  if (name.empty() || name.starts_with('/') || name.ends_with('/'))
    throw InputError("a patch needs a kind and a metadata.name");
  if (objects.contains(name)) return name;
  std::vector<std::string> known;
  std::vector<std::string> namesakes;
  for (const auto& [other, object] : objects) {
    known.push_back(other);
    if (without_namespace(other) == without_namespace(name) && !patch["metadata"].contains("namespace"))
      namesakes.push_back(other);
  }
  if (namesakes.size() == 1) return namesakes.front();
  throw InputError(
      namesakes.empty()
          ? fmt::format("the input has no {} to patch{}", name, hint_at_nearest(name, std::move(known)))
          : fmt::format("the patch could be for {}; give it a namespace", fmt::join(namesakes, " or ")));
}

}  // namespace

void merge_patch(Json& object, const Json& patch) {
  if (!object.is_object() || says(patch, "replace")) object = Json::object();
  for (const auto& field : patch.items()) {
    const Json& value = field.value();
    if (field.key().starts_with('$')) {
      if (!says(patch, "replace") && !says(patch, "merge"))
        throw InputError(fmt::format("this use of {} is not supported", field.key()));
    } else if (value.is_null() || says(value, "delete")) {
      object.erase(field.key());
    } else if (value.is_object()) {
      merge_patch(object[field.key()], value);
    } else if (const std::string key = merge_key_of(field.key());
               value.is_array() && !key.empty() && (key != "containerPort" || object.contains("name"))) {
      merge_list(object[field.key()], value, field.key(), key);
    } else {
      object[field.key()] = value;
    }
  }
}

std::set<std::string> load_patches(Loader& loader, const std::vector<std::string>& paths) {
  std::set<std::string> patched;
  if (paths.empty()) return patched;
  std::map<std::string, Json> objects;
  for (const std::string& file : loader.file_names()) {
    for (Json& object : objects_as_json(loader.texts().at(file), file)) {
      if (std::string name = name_of_object(object, loader.default_namespace()); !name.empty())
        objects[name] = std::move(object);
    }
  }
  for (const std::string& path : paths) {
    const std::string file = source_name(path);
    std::vector<Source> sources;
    const std::vector<Json> patches = objects_as_json(read_file(path), file, &sources);
    // Each result stands on the line of its patch, so that a fault in it is cited there.
    std::string results;
    std::uint32_t line = 1;
    for (std::size_t index = 0; index < patches.size(); ++index) {
      if (patches[index].is_null()) continue;
      try {
        const std::string name = target_of(patches[index], objects, loader.default_namespace());
        merge_patch(objects[name], patches[index]);
        if (!results.empty()) results += ',';
        for (; line < sources[index].line; ++line) results += '\n';
        results += json_text(objects[name]);
        patched.insert(name);
      } catch (const InputError& error) {
        throw InputError(sources[index], error.cause());
      }
    }
    if (results.empty()) throw InputError(file + " holds no patch");
    loader.load_text(R"({"apiVersion": "v1", "kind": "List", "items": [)" + results + "]}", file);
  }
  return patched;
}

}  // namespace kubestow::manifest
