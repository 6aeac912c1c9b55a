#pragma once

#include <functional>

#include "cloud/aws/profile.h"
#include "kube/http.h"

namespace kubestow::cloud {

struct AwsKeys {
  std::string id;
  std::string secret;
  std::string session_token;
  std::optional<std::int64_t> expires;  // Unix seconds
};

// Gets new keys at each call. Throws RemoteError, which quotes no secret.
using AwsKeySource = std::function<AwsKeys(kube::HttpClient&, const std::stop_token&)>;

// The first that is set up of: keys in the environment, a web identity (IRSA), the profile's keys, its
// credential_process, and a container's endpoint (Pod Identity). Throws InputError if none is.
AwsKeySource find_aws_keys(const AwsProfile& profile);

using FormFields = std::vector<std::pair<std::string, std::string>>;
kube::HttpRequest form_request(const std::string& endpoint, const FormFields& fields);

}  // namespace kubestow::cloud
