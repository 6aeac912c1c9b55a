#pragma once

#include "advise/finding.h"
#include "manifest/origins.h"
#include "report/json_document.h"

// The parts of the JSON and SARIF output that several files use.
namespace kubestow::report {

Json finding_json(const advise::Finding& finding, const manifest::Origins& origins);
// Returns the path as a percent-encoded URI: a file URI for an absolute path, and a relative reference
// otherwise. The encoding keeps a path from being read as a scheme or a host.
std::string uri_of(std::string_view path);

}  // namespace kubestow::report
