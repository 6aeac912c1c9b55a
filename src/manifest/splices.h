#pragma once

#include <string>
#include <vector>

#include "manifest/object_json.h"
#include "manifest/spans.h"

namespace kubestow::manifest {

// These bytes of a text become those.
struct Splice {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string text;
};

// The least change to the text that makes the map at `written`, which reads as `before`, read as `after`.
// It knows nothing of anchors and merges, so its result must be read again and compared.
std::vector<Splice> splices_for(std::string_view text, const Written& written, const Json& before,
                                const Json& after);

// Sorts them. Where two overlap, the second is cut short.
std::string spliced(std::string_view text, std::vector<Splice>& splices);

}  // namespace kubestow::manifest
