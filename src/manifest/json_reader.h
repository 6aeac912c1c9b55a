#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "manifest/value.h"

namespace kubestow::manifest {

// Spare capacity that lets read_json work on a string in place.
inline constexpr std::size_t kJsonPadding = 128;

// By the first bytes of a text.
bool may_be_json(std::string_view start);

// Reads one JSON document, or several in a row. Returns false, having given nothing to the sink, if
// the text does not start out as JSON: it may still be YAML. Throws InputError on later faults.
bool read_json(std::string& text, std::shared_ptr<const std::string> file, const DocumentSink& sink);

}  // namespace kubestow::manifest
