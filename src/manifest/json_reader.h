#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "manifest/value.h"

namespace kubestow::manifest {

// The spare capacity that simdjson needs after a text. read_json() reallocates a string that has less.
inline constexpr std::size_t kJsonPadding = 128;

// Whether a text that begins with these bytes could be a JSON object. If not, it can be streamed as YAML.
bool may_be_json(std::string_view start);

// Passes one JSON document, or several in a row, to the sink. Returns false, having passed nothing, if the
// text does not start out as JSON; the text may still be YAML. Throws InputError on a syntax error that comes
// after the sink has been called.
bool read_json(std::string& text, std::shared_ptr<const std::string> file, const DocumentSink& sink);

}  // namespace kubestow::manifest
