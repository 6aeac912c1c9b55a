#include "manifest/value.h"

#include <absl/algorithm/container.h>
#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

#include <cmath>

#include "manifest/unknown_fields.h"
#include "manifest/yaml_scalar.h"
#include "model/limits.h"

namespace kubestow::manifest {

void Value::reject_as_map() const {
  // The text is not quoted, since it may be a container argument that is indented too little and holds a
  // secret.
  reject(type() == ValueType::text ? "expected a map, found text" : mismatch("a map"));
}

Value Value::at_path(std::string_view path) const {
  const Value whole = (*this)[path];
  const std::size_t dot = path.find('.');
  if (whole || dot == std::string_view::npos) return whole;
  return (*this)[path.substr(0, dot)].at_path(path.substr(dot + 1));
}

Value::Children Value::children(ValueType container) const {
  if (container == ValueType::map && *this && type() != container) reject_as_map();
  return {{tree_, expect(container, "a list") ? entry().first_child : Tree::kNone}, {tree_, Tree::kNone}};
}

bool Value::expect(ValueType wanted, const char* description) const {
  if (type() == wanted) return true;
  if (*this) reject_expecting(description);
  return false;
}

std::string_view Value::text() const {
  if (type() == ValueType::number || type() == ValueType::boolean) {
    reject(fmt::format("expected text, but {0} is read as a {1}; write \"{0}\" in quotes", entry().text,
                       type() == ValueType::number ? "number" : "boolean"));
    return entry().text;
  }
  return expect(ValueType::text, "text") ? entry().text : std::string_view();
}

std::string Value::required_string() const {
  if (text().empty()) reject("a value is required");
  return string();
}

std::vector<std::string> Value::strings() const {
  return map_items([](Value item) { return item.string(); });
}

bool Value::boolean() const {
  return expect(ValueType::boolean, "true or false") && yaml_boolean(entry().text).value_or(false);
}

std::string Value::scalar() const {
  if (type() == ValueType::boolean || type() == ValueType::number) return json_spelling(entry().text);
  return string();
}

std::optional<double> Value::real() const {
  return expect(ValueType::number, "a number") ? yaml_real(entry().text) : std::nullopt;
}

std::optional<std::int64_t> Value::big_integer() const {
  if (!expect(ValueType::number, "a whole number")) return std::nullopt;
  if (const auto exact = yaml_integer(entry().text)) return exact;
  const std::optional<double> number = real();
  if (number && std::trunc(*number) == *number && std::abs(*number) <= 1e18)
    return static_cast<std::int64_t>(*number);
  reject_expecting("a whole number");
  return std::nullopt;
}

std::optional<int> Value::integer(int least, int most) const {
  const std::optional<std::int64_t> number = big_integer();
  if (!number) return std::nullopt;
  if (*number < least) reject_expecting(fmt::format("at least {}", least));
  if (*number > most) reject_expecting(fmt::format("at most {}", most));
  return static_cast<int>(std::clamp<std::int64_t>(*number, least, most));
}

std::optional<int> Value::replica_count(int least) const {
  const std::optional<int> count = integer(least);
  if (count > limit::kReplicas) fail_past_limit(std::to_string(limit::kReplicas));
  return count;
}

int Value::required_integer(int least, int most) const {
  const std::optional<int> number = integer(least, most);
  if (!number) reject("a value is required");
  return number.value_or(least);
}

void Value::warn_of_unknown_fields(std::initializer_list<std::string_view> known, Warnings& warnings) const {
  for (const Value field : fields()) {
    if (absl::c_linear_search(known, field.key())) continue;
    warnings.add_fault(unknown_field(field, key_, known));
  }
}

InputError Value::error(const std::string& cause) const {
  return {source(), key_.empty() ? cause : fmt::format("{}: {}", key_, cause)};
}

void Value::fail(const std::string& cause) const { throw error(cause); }

void Value::fail_expecting(const std::string& expected) const { fail(mismatch(expected)); }

bool Value::is_rejected() const {
  return tree_->faults != nullptr &&
         (tree_->faults->places.contains({index_, ""}) ||
          (missing_ && tree_->faults->places.contains({index_, std::string(key_)})));
}

void Value::reject(const std::string& cause) const {
  if (tree_->faults == nullptr) fail(cause);
  if (is_rejected()) return;
  tree_->faults->places.emplace(index_, missing_ ? key_ : "");
  tree_->faults->errors.push_back(error(cause));
}

std::vector<InputError> Value::faults_found_by(const std::function<void()>& read) const {
  Tree::Faults faults;
  tree_->faults = &faults;
  const absl::Cleanup stop_collecting = [this] { tree_->faults = nullptr; };
  try {
    read();
  } catch (const LimitError&) {
    throw;
  } catch (const InputError& last) {
    faults.errors.push_back(last);
  }
  return std::move(faults.errors);
}

void Value::fail_past_limit(const std::string& limit) const {
  throw LimitError(source(), fmt::format("{}: larger than the limit of {}", key_, limit));
}

std::string Value::mismatch(const std::string& expected) const {
  constexpr std::size_t kLongestExcerpt = 60;
  const std::string_view excerpt = entry().text.substr(0, kLongestExcerpt);
  std::string found(excerpt);
  if (type() == ValueType::null) found = "nothing";
  if (type() == ValueType::list) found = "a list";
  if (type() == ValueType::map) found = "a map";
  if (type() == ValueType::text) found = fmt::format("the text \"{}\"", excerpt);
  return fmt::format("expected {}, found {}", expected, found);
}

bool names_its_own_kind(Value item) {
  return item.type() == ValueType::map && item["kind"] && item["apiVersion"];
}

}  // namespace kubestow::manifest
