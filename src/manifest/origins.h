#pragma once

#include <map>
#include <string>

#include "model/source.h"

namespace kubestow::manifest {

// The files from which rendered manifests were made: the template in Helm's `# Source:` comment, or the path
// in kustomize's `config.kubernetes.io/origin` annotation.
class Origins {
 public:
  // The file that one document was rendered from. `path` is empty if the document does not say.
  struct Origin {
    std::string path;
    bool is_chart_template = false;
  };

  // `texts` has the text of each input file, by name.
  explicit Origins(const std::map<std::string, std::string>& texts);

  [[nodiscard]] Origin of(const Source& source) const;

 private:
  std::map<std::string, std::map<std::uint32_t, Origin>> by_first_line_;  // by file
};

}  // namespace kubestow::manifest
