#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

namespace kubestow::inline model {

// Where something was written. `file` is null for what kubestow made up itself.
struct Source {
  std::shared_ptr<const std::string> file;
  std::uint32_t line = 0;

  // "file:line: text", leaving out what is unknown.
  [[nodiscard]] std::string cite(const std::string& text) const;
};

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
};

// The lines of a pod's placement fields. They live beside the spec, which many pods share.
class FieldLines {
 public:
  void add(PlacementField field, std::uint32_t line) { entries_.push_back({field, line}); }
  // The line of the `nth` such field, in the order of the spec's lists; 0 if it was not written.
  [[nodiscard]] std::uint32_t find(PlacementField field, std::size_t nth = 0) const;

 private:
  struct Entry {
    PlacementField field;
    std::uint32_t line;
  };
  std::vector<Entry> entries_;
};

// Input or usage that cannot be accepted. The command ends with status 2.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& cause) : std::runtime_error(cause) {}
  InputError(const Source& source, const std::string& cause)
      : std::runtime_error(source.cite(cause)), source_(source) {}

  [[nodiscard]] const Source& source() const { return source_; }
  [[nodiscard]] std::string cause() const { return what() + source_.cite("").size(); }

 private:
  Source source_;
};

// Input that Kubernetes would take, but that is past one of our limits.
class LimitError : public InputError {
 public:
  using InputError::InputError;
};

// A field that the API server would reject.
struct FieldFault {
  Source source;
  std::string message;
  std::string object;  // Kind/namespace/name

  // For a field that is not known: its key and its map's, and what was probably meant.
  std::string field;
  std::string parent;
  std::string spelling;
  bool is_misplaced = false;                     // The message says where the field belongs.
  std::optional<std::string> place_in_pod_spec;  // as a JSON pointer
};

// What weakens an answer without preventing it. Each message is kept once, at its first source.
class Warnings {
 public:
  void add(const Source& source, const std::string& message);
  // As add(), and also kept for each place where it occurs.
  void add_fault(FieldFault fault);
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
