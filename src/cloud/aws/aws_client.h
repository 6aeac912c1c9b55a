#pragma once

#include <pugixml.hpp>

#include "cloud/aws/keys.h"
#include "cloud/provider.h"

namespace kubestow::cloud {

// The names and the API version of one AWS service.
struct AwsService {
  const char* name;  // as in host names and signatures
  const char* id;    // as in AWS_ENDPOINT_URL_<id>
  const char* version;
};
inline constexpr AwsService kAutoScaling = {"autoscaling", "AUTO_SCALING", "2011-01-01"};
inline constexpr AwsService kEc2 = {"ec2", "EC2", "2016-11-15"};
inline constexpr AwsService kEks = {"eks", "EKS", ""};

// A client for the AWS APIs. It signs its requests, renews its credentials, and backs off when it is
// throttled. The methods throw Refused if AWS rejects a request for good, and RemoteError for any other
// failure.
class AwsClient {
 public:
  // Reads the environment and the shared files. Throws InputError if they give no usable region, credentials
  // or endpoints.
  explicit AwsClient(WriteDeadline deadline);

  // Calls a Query API action, and passes each XML node that matches the XPath `items` to `visit`, page after
  // page.
  void list(const AwsService& service, const std::string& action, const FormFields& fields, const char* items,
            const std::function<void(pugi::xml_node)>& visit, int most_pages = 10'000);
  // Calls a Query API action that changes something. The request is repeated only if it was surely not
  // carried out.
  void write(const AwsService& service, const std::string& action, FormFields fields);
  // Sends a GET request to a REST API, such as that of EKS, and returns the JSON object in the answer.
  Json get(const AwsService& service, const std::string& path);

 private:
  // Renews the keys if they are about to expire.
  const AwsKeys& current_keys();
  // Signs and sends a request, with retries, and returns the body. `action` is only used in error messages.
  std::string send(const AwsService& service, const std::string& action,
                   const kube::HttpRequest& unsigned_request, bool is_write);
  [[nodiscard]] kube::HttpRequest query(const AwsService& service, const std::string& action,
                                        FormFields fields) const;

  WriteDeadline deadline_;
  AwsProfile profile_;
  std::string region_;
  AwsKeySource key_source_;
  kube::Route route_;
  std::optional<AwsKeys> keys_;
  kube::HttpClient http_;
};

}  // namespace kubestow::cloud
