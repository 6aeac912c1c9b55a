#pragma once

#include <map>
#include <optional>
#include <string>

#include "kube/api_client.h"
#include "manifest/trimmer.h"

namespace kubestow::kube {

// Asks the API server which pod a workload's template yields, by creating one with `dryRun=All`. All
// admission plugins and webhooks run, and nothing is stored.
class DryRunner {
 public:
  explicit DryRunner(ApiClient& client) : client_(client) {}

  // The outcome for one workload. Both members are empty if there is nothing to learn, as from a quota that
  // is full for the moment.
  struct Answer {
    Json dry_run;     // a kubestow.dev/v1 DryRun object, or null
    std::string gap;  // why the server could not be asked
  };
  // `workload` is a whole built-in workload. Throws RemoteError if the server cannot be reached.
  Answer ask(const std::string& kind, const std::string& ns, const Json& workload);

 private:
  bool may_create_pods(const std::string& ns);

  ApiClient& client_;
  manifest::Trimmer trimmer_{manifest::WorkloadKinds()};
  std::map<std::string, bool> may_create_;  // by namespace
};

// Makes the DryRun object that says that the workload's pods are refused.
Json refused_dry_run(const std::string& kind, const std::string& ns, const std::string& name,
                     const std::string& refusal);

}  // namespace kubestow::kube
