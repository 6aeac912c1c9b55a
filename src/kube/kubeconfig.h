#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/http.h"
#include "kube/subprocess.h"

namespace kubestow::kube {

// A program that prints an ExecCredential.
struct CredentialPlugin {
  Program program;
  std::string api_version;
  std::string install_hint;
};

// How to reach one API server, and as whom.
struct ClusterAccess {
  std::string server;  // without a closing slash
  std::string ns;      // the context's; may be empty
  Route route;
  // Files are read again while the program runs, since they rotate.
  std::string certificate_file;
  std::string key_file;
  std::string token_file;
  std::string authorization;  // the value of that header, if it is fixed
  std::optional<CredentialPlugin> plugin;
  std::vector<std::string> impersonation;  // headers
};

// As kubectl finds it: in `file` or else the files of KUBECONFIG or else ~/.kube/config, and without any of
// those as a pod's service account. Both arguments may be empty. Throws InputError, which quotes no secret.
ClusterAccess find_cluster(const std::string& file, const std::string& context);

}  // namespace kubestow::kube
