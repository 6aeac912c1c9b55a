#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

namespace kubestow::inline model {

// The file and line at which something was written. `file` is null for what comes from no file, such as an
// assumed node, and `line` is 0 if it is not known.
struct Source {
  std::shared_ptr<const std::string> file;
  std::uint32_t line = 0;

  // Returns "file:line: text", without the parts that are not known.
  [[nodiscard]] std::string cite(const std::string& text) const;
};

// A field of a pod whose line is recorded, so that messages can point to it.
enum class PlacementField : std::uint8_t {
  labels,
  requests,
  ports,
  volume,
  node_selector,
  node_affinity,
  toleration,
  spread,
  spread_selector,
  affinity_term,
  affinity_selector,
  gates,
  priority,
  device_claims,
  pod_resources,
  spec,  // the pod spec as a whole
  // These are known by a name, and are recorded only where they have a line of their own.
  quantity,
  spread_key,
  affinity_key,
};

// Returns the name under which FieldLines knows a request or limit.
inline std::string quantity_name(const std::string& container, bool limit, std::string_view resource) {
  return container + (limit ? " limits " : " requests ") + std::string(resource);
}

// The source lines of a pod's placement fields. They are kept outside PodSpec so that pods from different
// places can share one spec.
class FieldLines {
 public:
  void add(PlacementField field, std::uint32_t line) { entries_.push_back({field, 0, line}); }
  // Returns the line of the `nth` such field, counting from 0 in the order of the spec's lists. Returns 0 if
  // the field was not written.
  [[nodiscard]] std::uint32_t find(PlacementField field, std::size_t nth = 0) const;
  // These two serve a field that is known by a name, and not by its place in a list.
  void add(PlacementField field, std::string_view name, std::uint32_t line);
  [[nodiscard]] std::uint32_t find_named(PlacementField field, std::string_view name) const;

 private:
  struct Entry {
    PlacementField field;
    std::uint16_t name_hash;
    std::uint32_t line;
  };
  std::vector<Entry> entries_;
};

// An error in the input or on the command line, which ends the command with status 2.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& cause) : std::runtime_error(cause) {}
  InputError(const Source& source, const std::string& cause)
      : std::runtime_error(source.cite(cause)), source_(source) {}

  [[nodiscard]] const Source& source() const { return source_; }
  // Returns the message without its "file:line: " prefix.
  [[nodiscard]] std::string cause() const { return what() + source_.cite("").size(); }

 private:
  Source source_;
};

// An error for input that Kubernetes would accept, but that exceeds one of the limits in limits.h.
class LimitError : public InputError {
 public:
  using InputError::InputError;
};

// A field that the API server would reject.
struct FieldFault {
  Source source;
  std::string message;
  std::string object;  // Kind/namespace/name

  bool is_dropped = false;  // whether the field is valid, but the cluster's version drops it

  // The remaining members describe an unknown field.
  std::string field;                             // the unknown key
  std::string parent;                            // the key of the map that contains it
  std::string spelling;                          // the known key that was probably meant, or empty
  bool is_misplaced = false;                     // whether the message says where the field belongs
  std::optional<std::string> place_in_pod_spec;  // where it belongs, as a JSON pointer from the pod spec
};

// A list of problems that weaken an answer without preventing it. Each message is kept once, with the source
// at which it first occurred.
class Warnings {
 public:
  void add(const Source& source, const std::string& message);
  // Adds the fault's message as add() does, and also records every occurrence in faults().
  void add_fault(FieldFault fault);
  // Adds the messages of `others`, but not their faults.
  void add_all(const Warnings& others);
  [[nodiscard]] const std::vector<std::string>& messages() const { return cited_; }
  [[nodiscard]] std::vector<FieldFault>& faults() { return faults_; }
  [[nodiscard]] const std::vector<FieldFault>& faults() const { return faults_; }

 private:
  std::vector<FieldFault> faults_;
  std::set<std::string> seen_;
  std::vector<std::string> cited_;
};

}  // namespace kubestow::inline model
