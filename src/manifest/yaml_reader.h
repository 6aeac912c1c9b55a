#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "manifest/value.h"

namespace kubestow::manifest {

// Reads a YAML stream as kubectl does, anchors and merge keys included. Throws InputError.
void read_yaml(std::string_view text, std::shared_ptr<const std::string> file, const DocumentSink& sink);

// Gives the next piece of a text, which must stay valid until the next call; an empty one ends it.
using TextPieces = std::function<std::string_view()>;
void read_yaml_pieces(const TextPieces& pieces, std::shared_ptr<const std::string> file,
                      const DocumentSink& sink);

}  // namespace kubestow::manifest
