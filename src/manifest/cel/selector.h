#pragma once

#include "manifest/cel/syntax.h"
#include "model/devices.h"

namespace kubestow::manifest::cel {

// Compiles the expression of a device selector. Throws UnsupportedExpression.
std::shared_ptr<const DeviceSelector> compile_selector(std::string_view text);

}  // namespace kubestow::manifest::cel
