#include "manifest/object_json.h"

#include "manifest/json_reader.h"
#include "manifest/yaml_reader.h"
#include "manifest/yaml_scalar.h"

namespace kubestow::manifest {
namespace {

std::string text_at(const Json& map, const char* key) {
  return map.is_object() && map.contains(key) && map[key].is_string() ? map[key].get<std::string>() : "";
}

}  // namespace

Json as_json(Value value) {
  Json json;
  switch (value.type()) {
    case ValueType::null:
      break;
    case ValueType::boolean:
      return value.boolean();
    case ValueType::number:
      if (const std::optional<std::int64_t> whole = yaml_integer(value.scalar())) return *whole;
      return value.real().value_or(0);
    case ValueType::text:
      return value.string();
    case ValueType::list:
      json = Json::array();
      for (const Value item : value.items()) json.push_back(as_json(item));
      break;
    case ValueType::map:
      json = Json::object();
      for (const Value field : value.fields()) json[std::string(field.key())] = as_json(field);
  }
  return json;
}

std::string json_text(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::vector<Json> objects_as_json(std::string text, const std::string& file_name,
                                  std::vector<Source>* sources) {
  const auto file = std::make_shared<const std::string>(file_name);
  std::vector<Json> objects;
  const DocumentSink sink = [&](Value document) {
    if (document.type() == ValueType::list) {
      for (const Value item : document.items()) sink(item);
      return;
    }
    objects.push_back(as_json(document));
    if (sources != nullptr) sources->push_back(document.source());
  };
  if (!read_json(text, file, sink)) read_yaml(text, file, sink);
  return objects;
}

std::string name_of_object(const Json& object, const std::string& default_namespace) {
  if (!object.is_object() || !object.contains("metadata")) return "";
  const std::string ns = text_at(object["metadata"], "namespace");
  return text_at(object, "kind") + "/" + (ns.empty() ? default_namespace : ns) + "/" +
         text_at(object["metadata"], "name");
}

bool same_json(const Json& a, const Json& b) { return nlohmann::json(a) == nlohmann::json(b); }

}  // namespace kubestow::manifest
