#pragma once

#include <pugixml.hpp>

#include "cloud/aws/keys.h"
#include "cloud/provider.h"

namespace kubestow::cloud {

struct AwsService {
  const char* name;
  const char* id;  // as in AWS_ENDPOINT_URL_<id>
  const char* version;
};
inline constexpr AwsService kAutoScaling = {"autoscaling", "AUTO_SCALING", "2011-01-01"};
inline constexpr AwsService kEc2 = {"ec2", "EC2", "2016-11-15"};
inline constexpr AwsService kEks = {"eks", "EKS", ""};

// Signed requests, which back off when they are throttled. The methods throw RemoteError or Refused.
class AwsClient {
 public:
  // Throws InputError.
  explicit AwsClient(WriteDeadline deadline);

  // Gives `visit` the nodes at this XPath, page after page.
  void list(const AwsService& service, const std::string& action, const FormFields& fields, const char* items,
            const std::function<void(pugi::xml_node)>& visit, int most_pages = 10'000);
  // It is sent again only if it was surely not carried out.
  void write(const AwsService& service, const std::string& action, FormFields fields);
  Json get(const AwsService& service, const std::string& path);

 private:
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
