#pragma once

#include <map>
#include <memory>
#include <string>

#include "manifest/files.h"
#include "manifest/value.h"
#include "model/snapshot.h"

namespace kubestow::manifest {

class SnapshotBuilder;
class WorkloadKinds;

// The formatVersion that `kubestow snapshot` writes, and the newest that can be read.
inline constexpr int kSnapshotFormat = 1;

// Builds a Snapshot from manifests. Every method throws InputError on input that cannot be read.
class Loader {
 public:
  // What the input is loaded for, which decides how an invalid object is handled.
  enum class Purpose : std::uint8_t {
    // Any object that cannot be read is an InputError.
    answers,
    // This mode serves `check` and `fix`, and keeps each file's text. A workload, Pod or PodDisruptionBudget
    // that cannot be read is left out, and is recorded as a FieldFault in the snapshot's warnings.
    review,
  };

  // `default_namespace` is for objects that name none.
  explicit Loader(std::string default_namespace = "default", Purpose purpose = Purpose::answers);
  // Starts with these custom workload kinds, in place of only those that ship with kubestow.
  Loader(std::string default_namespace, Purpose purpose, const WorkloadKinds& kinds);
  ~Loader();

  // Loads a file, a folder, or standard input for "-".
  void load_path(const std::string& path);
  void load_text(std::string text, const std::string& file_name);
  // Loads files that have been read already, as load_path() would load their folder.
  void load_texts(const NamedTexts& files);

  // Returns the objects loaded so far, as written: admission has not run, and no missing replica has been
  // created. The loader then starts afresh, but keeps its workload kinds and file texts.
  Snapshot finish();

  // Returns a snapshot of only the objects in `text`, read with this loader's settings and workload kinds.
  // The loader is not changed, and may already have finished.
  [[nodiscard]] Snapshot read_alone(std::string text, const std::string& file_name) const;
  [[nodiscard]] const WorkloadKinds& kinds() const;
  // Returns the text of each file by its name. The map is empty unless the purpose is `review`, or
  // keep_texts() was called.
  [[nodiscard]] const std::map<std::string, std::string>& texts() const { return texts_; }
  // The keys of texts(), in the order in which they were loaded.
  [[nodiscard]] const std::vector<std::string>& file_names() const { return file_names_; }
  void keep_texts() { keeps_texts_ = true; }
  [[nodiscard]] const std::string& default_namespace() const { return default_namespace_; }

 private:
  // A function that parses one file and passes its documents to the sink.
  using Reading = std::function<void(const std::shared_ptr<const std::string>& file, const DocumentSink&)>;

  void load_file(const std::string& name);
  void parse_text(std::string text, const std::string& file_name);
  void load_documents(const std::string& file_name, const Reading& read);

  std::string default_namespace_;
  Purpose purpose_;
  bool keeps_texts_ = purpose_ == Purpose::review;
  std::map<std::string, std::string> texts_;
  std::vector<std::string> file_names_;
  std::unique_ptr<SnapshotBuilder> builder_;
};

}  // namespace kubestow::manifest
