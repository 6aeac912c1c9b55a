#pragma once

#include <map>
#include <string>

namespace kubestow::cloud {

// The settings of AWS_PROFILE in the shared config and credentials files, of which the second wins.
struct AwsProfile {
  // Throws InputError, which quotes no value.
  AwsProfile();

  [[nodiscard]] std::string operator[](const std::string& key) const {
    return settings.contains(key) ? settings.at(key) : "";
  }
  [[nodiscard]] std::string region() const;
  // Without a closing slash. `service` is as in a host name, and `id` as in AWS_ENDPOINT_URL_<id>.
  [[nodiscard]] std::string endpoint(const std::string& service, const std::string& id) const;

  std::string name;
  std::map<std::string, std::string> settings;
};

}  // namespace kubestow::cloud
