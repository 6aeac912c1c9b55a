#include "cloud/aws/profile.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <filesystem>

#include "kube/http.h"
#include "kube/subprocess.h"
#include "manifest/files.h"
#include "model/source.h"

namespace kubestow::cloud {
namespace {

std::string first_given(std::initializer_list<std::string> choices) {
  const auto* const found = absl::c_find_if(choices, [](const std::string& each) { return !each.empty(); });
  return found != choices.end() ? *found : "";
}

// Adds the profile's settings from one INI file. Returns whether the file exists and has the profile.
bool read_profile(const std::string& path, AwsProfile& profile) {
  if (std::error_code unreadable; !std::filesystem::exists(path, unreadable)) return false;
  const std::string text = manifest::read_file(path);
  Source place{std::make_shared<const std::string>(path)};
  bool is_inside = false;
  bool is_found = false;
  bool is_nested = false;
  for (const absl::string_view written : absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n')) {
    ++place.line;
    const absl::string_view line = absl::StripAsciiWhitespace(written);
    if (line.empty() || line[0] == '#' || line[0] == ';' || (is_nested && written.data() != line.data()))
      continue;
    if (line[0] == '[' && line.find(']') != absl::string_view::npos) {
      const absl::string_view section = absl::StripAsciiWhitespace(line.substr(1, line.find(']') - 1));
      is_inside = absl::StripAsciiWhitespace(absl::StripPrefix(section, "profile ")) == profile.name;
      is_found = is_found || is_inside;
      is_nested = false;
      continue;
    }
    const std::size_t equals = line.find('=');
    if (equals == absl::string_view::npos) throw InputError(place, "expected [profile] or key = value");
    const std::string value(absl::StripAsciiWhitespace(line.substr(equals + 1)));
    is_nested = value.empty();  // A key such as "s3 =" starts an indented block, which is skipped.
    if (is_inside)
      profile.settings[absl::AsciiStrToLower(absl::StripAsciiWhitespace(line.substr(0, equals)))] = value;
  }
  return is_found;
}

// A set of regions with domain names of its own.
struct Partition {
  std::string_view region_prefix;
  std::string_view domain;
  std::string_view dual_stack_domain;
};

// The last row is for every other region.
constexpr std::array<Partition, 7> kPartitions = {{
    {"cn-", "amazonaws.com.cn", "api.amazonwebservices.com.cn"},
    {"eusc-", "amazonaws.eu", "api.amazonwebservices.eu"},
    {"us-iso-", "c2s.ic.gov", "api.aws.ic.gov"},
    {"us-isob-", "sc2s.sgov.gov", "api.aws.scloud"},
    {"eu-isoe-", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk"},
    {"us-isof-", "csp.hci.ic.gov", "api.aws.hci.ic.gov"},
    {"", "amazonaws.com", "api.aws"},
}};

std::string standard_host(const std::string& service, const std::string& region, bool fips, bool dual_stack) {
  const Partition& partition = *absl::c_find_if(
      kPartitions, [&](const Partition& each) { return region.starts_with(each.region_prefix); });
  std::string first = fips ? service + "-fips" : service;
  if (fips && !dual_stack && service == "eks" && partition.region_prefix.empty()) first = "fips.eks";
  if (!dual_stack && region.starts_with("us-gov-")) first = service;  // These are all FIPS endpoints.
  return fmt::format("{}.{}.{}", first, region, dual_stack ? partition.dual_stack_domain : partition.domain);
}

}  // namespace

AwsProfile::AwsProfile() : AwsProfile(first_given({kube::environment("AWS_PROFILE"), "default"})) {}

AwsProfile::AwsProfile(std::string profile_name) : name(std::move(profile_name)) {
  const std::string folder = kube::environment("HOME") + "/.aws/";
  const bool is_configured =
      read_profile(first_given({kube::environment("AWS_CONFIG_FILE"), folder + "config"}), *this);
  const bool has_keys = read_profile(
      first_given({kube::environment("AWS_SHARED_CREDENTIALS_FILE"), folder + "credentials"}), *this);
  if (!is_configured && !has_keys && name != "default")
    throw InputError("the AWS profile " + name + " is in neither shared file");
}

std::string AwsProfile::region() const {
  std::string region = first_given(
      {kube::environment("AWS_REGION"), kube::environment("AWS_DEFAULT_REGION"), (*this)["region"]});
  const auto is_plain = [](char letter) {
    return absl::ascii_isalnum(static_cast<unsigned char>(letter)) || letter == '-';
  };
  if (region.empty() || !absl::c_all_of(region, is_plain))
    throw InputError(
        "set AWS_REGION to a region such as eu-west-1; kubestow does not ask the instance metadata service");
  return region;
}

std::string AwsProfile::endpoint(const std::string& service, const std::string& id) const {
  const auto is_on = [&](const char* variable, const char* key) {
    return absl::AsciiStrToLower(first_given({kube::environment(variable), (*this)[key]})) == "true";
  };
  const std::string standard =
      "https://" + standard_host(service, region(), is_on("AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint"),
                                 is_on("AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint"));
  const std::string url = kube::printable_url(
      first_given({kube::environment(("AWS_ENDPOINT_URL_" + id).c_str()),
                   kube::environment("AWS_ENDPOINT_URL"), (*this)["endpoint_url"], standard}));
  if (url.empty()) throw InputError("the AWS endpoint for " + service + " is not a URL");
  return std::string(absl::StripSuffix(url, "/"));
}

}  // namespace kubestow::cloud
