#pragma once

#include <map>
#include <string>

namespace kubestow::cloud {

// The settings of the profile that AWS_PROFILE names, or of "default", from the shared config and credentials
// files. Where both have a setting, the credentials file wins.
struct AwsProfile {
  // Reads the files. Throws InputError, whose message quotes no setting's value.
  AwsProfile();
  // Reads the profile with this name instead.
  explicit AwsProfile(std::string profile_name);

  // Returns an empty string for a setting that the profile lacks.
  [[nodiscard]] std::string operator[](const std::string& key) const {
    return settings.contains(key) ? settings.at(key) : "";
  }
  // The region from the environment, or else from the profile. Throws InputError if it is missing or
  // malformed.
  [[nodiscard]] std::string region() const;
  // The URL of a service, without a trailing slash. `service` is spelt as in a host name, and `id` as in
  // AWS_ENDPOINT_URL_<id>. Throws InputError if the configured endpoint is not a URL.
  [[nodiscard]] std::string endpoint(const std::string& service, const std::string& id) const;

  std::string name;
  std::map<std::string, std::string> settings;
};

}  // namespace kubestow::cloud
