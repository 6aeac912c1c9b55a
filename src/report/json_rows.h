#pragma once

#include "advise/finding.h"
#include "capacity/subnets.h"
#include "report/json_document.h"

// Parts of the JSON and SARIF output that the HTML is made from too.
namespace kubestow::report {

Json finding_json(const advise::Finding& finding);
Json verdict_json(const simulate::Verdict& verdict);
Json subnet_json(const capacity::SubnetUse& subnet);
// Relative if the path is. No path can name a scheme or a host.
std::string uri_of(std::string_view path);

}  // namespace kubestow::report
