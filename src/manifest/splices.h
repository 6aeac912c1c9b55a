#pragma once

#include <string>
#include <vector>

#include "manifest/object_json.h"
#include "manifest/spans.h"

namespace kubestow::manifest {

// A replacement of the bytes from `begin` up to `end` with `text`.
struct Splice {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string text;
};

// Returns small edits to the text that make the map at `written`, which parses as `before`, parse as `after`.
// The edits take no account of anchors and merge keys, so the caller must parse the result and compare it.
std::vector<Splice> splices_for(std::string_view text, const SyntaxNode& written, const Json& before,
                                const Json& after);

// Sorts the splices in place, and returns the text with them applied. Where two overlap, the range of the
// second is shortened to begin where the first ends.
std::string spliced(std::string_view text, std::vector<Splice>& splices);

}  // namespace kubestow::manifest
