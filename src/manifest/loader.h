#pragma once

#include <memory>
#include <string>

#include "model/snapshot.h"

namespace kubestow {

// Builds a Snapshot from manifests. Every method throws InputError on input that cannot be read.
class Loader {
 public:
  // `default_namespace` is for objects that name none.
  explicit Loader(std::string default_namespace = "default");
  ~Loader();

  // A file, a folder, or "-" for standard input.
  void load_path(const std::string& path);
  void load_text(std::string text, const std::string& file_name);

  // The objects as written: no pod has been admitted or invented yet.
  Snapshot finish() &&;

 private:
  class Objects;
  std::unique_ptr<Objects> objects_;
};

}  // namespace kubestow
