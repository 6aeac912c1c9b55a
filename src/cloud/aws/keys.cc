#include "cloud/aws/keys.h"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>
#include <fmt/format.h>
#include <wordexp.h>

#include <pugixml.hpp>

#include "kube/subprocess.h"
#include "manifest/files.h"
#include "manifest/object_json.h"

namespace kubestow::cloud {
namespace {

// Reads credentials through `field`, which returns an empty string for a missing field. `source` names their
// origin in the error message.
AwsKeys keys_from(const std::string& source, const std::function<std::string(const char*)>& field) {
  AwsKeys keys{field("AccessKeyId"), field("SecretAccessKey"), field("SessionToken") + field("Token")};
  if (keys.id.empty() || keys.secret.empty()) throw kube::RemoteError(source + " gave no AWS keys");
  if (absl::Time end; absl::ParseTime(absl::RFC3339_full, field("Expiration"), &end, nullptr))
    keys.expires = absl::ToUnixSeconds(end);
  return keys;
}

AwsKeys keys_from_json(const std::string& source, const std::string& text) {
  const Json answer = Json::parse(text, nullptr, false);
  return keys_from(source, [&](const char* key) {
    return answer.contains(key) && answer[key].is_string() ? answer.value(key, "") : "";
  });
}

std::string token_in(const std::string& file) {
  try {
    return std::string(absl::StripAsciiWhitespace(manifest::read_file(file)));
  } catch (const InputError& error) {
    throw kube::RemoteError(error.what());
  }
}

// Sends a request for a role's credentials to STS.
AwsKeys keys_from_sts(kube::HttpRequest request, const std::string& role, kube::HttpClient& http,
                      const std::stop_token& stop) {
  request.route = aws_route();
  const kube::HttpResponse response = http.send(request, stop);
  pugi::xml_document answer;
  answer.load_string(response.body.c_str());
  if (!response.ok())
    throw kube::RemoteError(fmt::format("cannot assume {}: {}{}", role, response.failure,
                                        answer.select_node("//Code").node().child_value()));
  return keys_from("STS", [keys = answer.select_node("//Credentials").node()](const char* key) {
    return keys.child_value(key);
  });
}

FormFields role_fields(const char* action, const std::string& role, const std::string& session) {
  return {{"Action", action},
          {"Version", "2011-06-15"},
          {"RoleArn", role},
          {"RoleSessionName", session.empty() ? "kubestow" : session}};
}

AwsKeySource from_web_identity(const std::string& endpoint, const std::string& role,
                               const std::string& session, const std::string& token_file) {
  return [=](kube::HttpClient& http, const std::stop_token& stop) {
    FormFields fields = role_fields("AssumeRoleWithWebIdentity", role, session);
    fields.emplace_back("WebIdentityToken", token_in(token_file));
    return keys_from_sts(form_request(endpoint, fields), role, http, stop);
  };
}

// Assumes the profile's role with the credentials of `source`. `home` gives the region and the endpoint.
AwsKeySource from_role(const AwsProfile& profile, const AwsProfile& home, const AwsKeySource& source) {
  const std::string role = profile["role_arn"];
  FormFields fields = role_fields("AssumeRole", role, profile["role_session_name"]);
  for (const auto& [field, key] :
       {std::pair("ExternalId", "external_id"), std::pair("DurationSeconds", "duration_seconds")}) {
    if (!profile[key].empty()) fields.emplace_back(field, profile[key]);
  }
  return [source, role, request = form_request(home.endpoint("sts", "STS"), fields), region = home.region()](
             kube::HttpClient& http, const std::stop_token& stop) {
    return keys_from_sts(signed_with(source(http, stop), request, region, "sts"), role, http, stop);
  };
}

AwsKeySource from_process(const std::string& command) {
  kube::Program program;
  wordexp_t words{};
  if (wordexp(command.c_str(), &words, WRDE_NOCMD) == 0) {
    program.arguments.assign(words.we_wordv, words.we_wordv + words.we_wordc);
    wordfree(&words);
  }
  if (program.arguments.empty())
    throw InputError("credential_process must be one plain command; it is run without a shell");
  return [program](kube::HttpClient&, const std::stop_token& stop) {
    return keys_from_json("credential_process", kube::output_of(program, stop));
  };
}

AwsKeySource from_container(const std::string& url) {
  const std::string host = kube::host_of(url);
  const bool is_agent = kube::is_loopback(host) || host == "169.254.170.23" || host == "169.254.170.2" ||
                        host == "[fd00:ec2::23]";
  if (!is_agent)
    throw InputError("AWS_CONTAINER_CREDENTIALS_FULL_URI must name loopback, or the agent of EKS or ECS");
  return [url](kube::HttpClient& http, const std::stop_token& stop) {
    const std::string file = kube::environment("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    const std::string token =
        file.empty() ? kube::environment("AWS_CONTAINER_AUTHORIZATION_TOKEN") : token_in(file);
    const kube::HttpResponse response = http.send({.url = url,
                                                   .headers = {"Authorization: " + token},
                                                   .route = {.direct = true},
                                                   .timeout = std::chrono::seconds(10)},
                                                  stop);
    if (!response.ok())
      throw kube::RemoteError(
          "the container's credential endpoint failed: " +
          (response.status == 0 ? response.failure : fmt::format("HTTP {}", response.status)));
    return keys_from_json("the container's credential endpoint", response.body);
  };
}

AwsKeySource from_profile_keys(const std::string& name) {
  return [name](kube::HttpClient&, const std::stop_token&) {
    // The files are read again, because some tools rewrite them when the keys expire.
    const AwsProfile now(name);
    return AwsKeys{now["aws_access_key_id"], now["aws_secret_access_key"], now["aws_session_token"]};
  };
}

// Returns an empty function if the profile has no credentials. `depth` counts the source_profile links that
// have led from `home` to it.
AwsKeySource from_profile(const AwsProfile& profile, const AwsProfile& home, int depth) {
  constexpr int kLongestChain = 10;
  const auto refuse = [&](const std::string& why) {
    return InputError("the AWS profile " + profile.name + " " + why);
  };
  const bool has_keys = !profile["aws_access_key_id"].empty();
  // A source profile's own keys come before its role, so a profile may be its own source.
  if (has_keys && depth > 0) return from_profile_keys(profile.name);
  if (!profile["web_identity_token_file"].empty())
    return from_web_identity(home.endpoint("sts", "STS"), profile["role_arn"], profile["role_session_name"],
                             profile["web_identity_token_file"]);
  for (const char* key : {"mfa_serial", "sso_session", "sso_start_url"}) {
    if (!profile[key].empty())
      throw refuse(
          fmt::format("has {}, which is not supported; give another profile `credential_process = aws "
                      "configure export-credentials --profile {} --format process`",
                      key, profile.name));
  }
  if (!profile["role_arn"].empty()) {
    if (depth == kLongestChain) throw refuse("is in a loop of source_profile settings");
    const std::string agent = kube::environment("AWS_CONTAINER_CREDENTIALS_FULL_URI");
    AwsKeySource source;
    if (profile["credential_source"] == "EcsContainer" && !agent.empty()) source = from_container(agent);
    if (!profile["source_profile"].empty())
      source = from_profile(AwsProfile(profile["source_profile"]), home, depth + 1);
    if (!source)
      throw refuse(
          "has a role_arn, and needs a source_profile that has credentials, or Pod Identity and "
          "credential_source = EcsContainer; kubestow does not use the node's role");
    return from_role(profile, home, source);
  }
  if (has_keys) return from_profile_keys(profile.name);
  return profile["credential_process"].empty() ? AwsKeySource() : from_process(profile["credential_process"]);
}

}  // namespace

kube::Route aws_route() {
  const std::string bundle = kube::environment("AWS_CA_BUNDLE");
  return {.authority = bundle.empty() ? "" : manifest::read_file(bundle)};
}

kube::HttpRequest signed_with(const AwsKeys& keys, kube::HttpRequest request, const std::string& region,
                              const std::string& service) {
  request.signing_scope = fmt::format("aws:amz:{}:{}", region, service);
  request.signing_key_id = keys.id;
  request.signing_secret = keys.secret;
  if (!keys.session_token.empty()) request.headers.push_back("X-Amz-Security-Token: " + keys.session_token);
  return request;
}

kube::HttpRequest form_request(const std::string& endpoint, const FormFields& fields) {
  kube::HttpRequest request{.method = "POST",
                            .url = endpoint + "/",
                            .headers = {"Content-Type: application/x-www-form-urlencoded; charset=utf-8"},
                            .timeout = std::chrono::seconds(30)};
  for (const auto& [key, value] : fields)
    request.body += fmt::format("{}{}={}", request.body.empty() ? "" : "&", key, kube::url_escaped(value));
  return request;
}

AwsKeySource find_aws_keys(const AwsProfile& profile) {
  const AwsKeys given{kube::environment("AWS_ACCESS_KEY_ID"), kube::environment("AWS_SECRET_ACCESS_KEY"),
                      kube::environment("AWS_SESSION_TOKEN")};
  if (given.id.empty() != given.secret.empty())
    throw InputError("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY must be set together");
  if (!given.id.empty()) return [given](kube::HttpClient&, const std::stop_token&) { return AwsKeys(given); };
  if (const std::string file = kube::environment("AWS_WEB_IDENTITY_TOKEN_FILE"); !file.empty())
    return from_web_identity(profile.endpoint("sts", "STS"), kube::environment("AWS_ROLE_ARN"),
                             kube::environment("AWS_ROLE_SESSION_NAME"), file);
  if (AwsKeySource source = from_profile(profile, profile, 0)) return source;
  if (const std::string url = kube::environment("AWS_CONTAINER_CREDENTIALS_FULL_URI"); !url.empty())
    return from_container(url);
  throw InputError(
      "there are no AWS credentials in the environment or the shared files, and neither IRSA nor Pod "
      "Identity is set up; "
      "kubestow does not use the node's role");
}

}  // namespace kubestow::cloud
