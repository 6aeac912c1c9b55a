#pragma once

#include "advise/finding.h"
#include "capacity/subnets.h"
#include "report/json_document.h"

// Parts of the JSON and SARIF output that the HTML is made from too.
namespace kubestow {

Json finding_json(const Finding& finding);
Json verdict_json(const Verdict& verdict);
Json subnet_json(const SubnetUse& subnet);
// Relative if the path is. No path can name a scheme or a host.
std::string uri_of(std::string_view path);

}  // namespace kubestow
