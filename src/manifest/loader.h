#pragma once

#include <map>
#include <memory>
#include <string>

#include "manifest/value.h"
#include "model/snapshot.h"

namespace kubestow::manifest {

class SnapshotBuilder;
class WorkloadKinds;

inline constexpr int kSnapshotFormat = 1;

// Builds a Snapshot from manifests. Every method throws InputError on input that cannot be read.
class Loader {
 public:
  enum class Purpose : std::uint8_t {
    answers,
    // Keeps each file's text. A workload, pod or budget that cannot be read is left out, and becomes a fault.
    review,
  };

  // `default_namespace` is for objects that name none.
  explicit Loader(std::string default_namespace = "default", Purpose purpose = Purpose::answers);
  // Knows these kinds from the start.
  Loader(std::string default_namespace, Purpose purpose, const WorkloadKinds& kinds);
  ~Loader();

  // A file, a folder, or "-" for standard input.
  void load_path(const std::string& path);
  void load_text(std::string text, const std::string& file_name);

  // The objects as written: no pod has been admitted or invented yet.
  Snapshot finish();

  // A snapshot of this one object, read as the loader would have. Also after finish().
  [[nodiscard]] Snapshot read_alone(std::string text, const std::string& file_name) const;
  [[nodiscard]] const WorkloadKinds& kinds() const;
  [[nodiscard]] const std::map<std::string, std::string>& texts() const { return texts_; }
  [[nodiscard]] const std::string& default_namespace() const { return default_namespace_; }

 private:
  using Reading = std::function<void(const std::shared_ptr<const std::string>& file, const DocumentSink&)>;

  void load_file(const std::string& name);
  void load_documents(const std::string& file_name, const Reading& read);

  std::string default_namespace_;
  Purpose purpose_;
  std::map<std::string, std::string> texts_;
  std::unique_ptr<SnapshotBuilder> builder_;
};

}  // namespace kubestow::manifest
