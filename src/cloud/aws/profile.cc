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

}  // namespace

AwsProfile::AwsProfile() : name(first_given({kube::environment("AWS_PROFILE"), "default"})) {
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
  const std::string url =
      kube::printable_url(first_given({kube::environment(("AWS_ENDPOINT_URL_" + id).c_str()),
                                       kube::environment("AWS_ENDPOINT_URL"), (*this)["endpoint_url"],
                                       fmt::format("https://{}.{}.amazonaws.com{}", service, region(),
                                                   region().starts_with("cn-") ? ".cn" : "")}));
  if (url.empty()) throw InputError("the AWS endpoint for " + service + " is not a URL");
  return std::string(absl::StripSuffix(url, "/"));
}

}  // namespace kubestow::cloud
