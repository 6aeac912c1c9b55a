#pragma once

#include <map>
#include <string>
#include <string_view>

#include "advise/finding.h"

namespace kubestow {

using SourceTexts = std::map<std::string, std::string>;

// Cut off where a field begins that may hold a secret, such as `env`.
std::string without_secrets(std::string_view line);

// The finding's line, fit to be shown; empty if there is none.
std::string excerpt_of(const Finding& finding, const SourceTexts& texts);

}  // namespace kubestow
