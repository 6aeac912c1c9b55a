#pragma once

#include <functional>
#include <string>
#include <vector>

#include "advise/check_context.h"
#include "manifest/object_json.h"

namespace kubestow::advise {

// One small edit to an object.
struct Tweak {
  std::string object;  // Kind/namespace/name
  std::string summary;
  std::function<void(Json&)> apply;  // changes nothing where it has no place
  std::string price;                 // what it gives up by its nature, if anything
};

// The edits that aim at the finding, the most faithful to the author first.
std::vector<Tweak> tweaks_for(const Finding& finding, const CheckContext& context);

// Those that may have to go with another, so that it can be rolled out and harms nothing else.
std::vector<Tweak> companions_for(const PodTemplateRef& pod_template);

// Zone and hostname constraints that count each revision apart, in place of any on those keys.
// If strict, in several forms.
std::vector<Tweak> default_spreads(const PodTemplateRef& pod_template, bool strict, bool has_zones);

// What to do about a finding that no edit aims at.
std::string why_no_edit(const Finding& finding);

}  // namespace kubestow::advise
