#pragma once

#include "advise/fix/fix.h"

namespace kubestow::report {

// The placement fields that a fix changes, in the form in which charts take them as values.
struct ChartValues {
  // Each field is whole, since Helm replaces a list and does not merge it. A field that the fix removes is
  // null.
  Json fields = Json::object();
  // Whether the fix changes nothing else. Other fields are left out, as they may hold a secret.
  bool is_complete = true;
};

ChartValues chart_values_of(const advise::Fix& fix);

}  // namespace kubestow::report
