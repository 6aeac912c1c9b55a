#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/http.h"
#include "kube/subprocess.h"

namespace kubestow::kube {

// A kubeconfig's `exec` plugin: a program that prints an ExecCredential.
struct CredentialPlugin {
  Program program;
  std::string api_version;
  std::string install_hint;
};

// The address of one API server and the credentials for it, from a kubeconfig context or a service account.
struct ClusterAccess {
  std::string server;  // the URL, without a trailing slash
  std::string ns;      // the context's namespace; may be empty
  Route route;
  // These three files are read again while the program runs, since credentials are rotated.
  std::string certificate_file;
  std::string key_file;
  std::string token_file;
  std::string authorization;  // the Authorization header's value, if it is static
  std::optional<CredentialPlugin> plugin;
  std::vector<std::string> impersonation;  // whole Impersonate-* header lines
};

// Finds the cluster as kubectl does: in `file`, or else the files of KUBECONFIG, or else ~/.kube/config. In a
// pod, with no `file` and no context, the service account is used. Both arguments may be empty. Throws
// InputError, whose message quotes no secret.
ClusterAccess find_cluster(const std::string& file, const std::string& context);
// Returns the cluster that this pod runs in, under its service account. Throws InputError outside a pod.
ClusterAccess find_own_cluster();

}  // namespace kubestow::kube
