#pragma once

#include <string>
#include <vector>

#include "model/version.h"

namespace kubestow::report {

// What every result says about the input that it rests on.
struct InputSummary {
  std::vector<std::string> warnings;
  KubernetesVersion version = KubernetesVersion();
  VersionSource version_source = VersionSource::assumed;
};

}  // namespace kubestow::report
