#pragma once

#include <string_view>

#include "manifest/object_json.h"

// The log of `run` is one JSON object per line on standard error, with `time`, `level`, `message` and the
// given fields.
namespace kubestow::operate {

void log_info(std::string_view message, const Json& fields = {});
void log_warning(std::string_view message, const Json& fields = {});

}  // namespace kubestow::operate
