#pragma once

#include <functional>

#include "cloud/aws/profile.h"
#include "kube/http.h"

namespace kubestow::cloud {

// AWS credentials for signing requests.
struct AwsKeys {
  std::string id;
  std::string secret;
  std::string session_token;
  std::optional<std::int64_t> expires;  // in Unix seconds; empty if no expiry is known
};

// A function that fetches the current credentials at each call. It throws RemoteError, whose message quotes
// no secret.
using AwsKeySource = std::function<AwsKeys(kube::HttpClient&, const std::stop_token&)>;

// Returns the first of these sources that is configured: keys in the environment, a web identity (IRSA), the
// profile's role, keys or credential_process, and a container's endpoint (EKS Pod Identity). Throws
// InputError if none is, or if the profile needs SSO or a one-time password.
AwsKeySource find_aws_keys(const AwsProfile& profile);

using FormFields = std::vector<std::pair<std::string, std::string>>;
// Makes an unsigned POST request with a URL-encoded form, as the AWS Query APIs take it.
kube::HttpRequest form_request(const std::string& endpoint, const FormFields& fields);
// Returns the request with what Signature Version 4 needs.
kube::HttpRequest signed_with(const AwsKeys& keys, kube::HttpRequest request, const std::string& region,
                              const std::string& service);
// The route to AWS's endpoints, which trusts AWS_CA_BUNDLE if that is set. Throws InputError.
kube::Route aws_route();

}  // namespace kubestow::cloud
