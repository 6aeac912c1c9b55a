#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "manifest/value.h"

namespace kubestow::manifest {

// Reads a YAML stream as kubectl does, anchors and merge keys included. Throws InputError.
void read_yaml(std::string_view text, std::shared_ptr<const std::string> file, const DocumentSink& sink);

// A callback that returns the next chunk of a text. The chunk must stay valid until the next call, and an
// empty chunk ends the text.
using TextPieces = std::function<std::string_view()>;
// Works as read_yaml(), but takes the text in chunks, so that it need not be in memory whole.
void read_yaml_pieces(const TextPieces& pieces, std::shared_ptr<const std::string> file,
                      const DocumentSink& sink);

}  // namespace kubestow::manifest
