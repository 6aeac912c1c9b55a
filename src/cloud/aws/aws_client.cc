#include "cloud/aws/aws_client.h"

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

namespace kubestow::cloud {
namespace {

bool is_one_of(std::string_view code, std::initializer_list<std::string_view> codes) {
  return absl::c_linear_search(codes, code);
}

// The error in a failed response. Either field may be empty.
struct AwsError {
  std::string code;
  std::string message;
};

// The Query APIs answer in XML. EKS answers in JSON, with its code in a header that is not needed here.
AwsError read_error(const std::string& body) {
  const Json json = Json::parse(body, nullptr, false);
  for (const char* key : {"message", "Message"}) {
    if (json.contains(key) && json[key].is_string()) return {"", json[key]};
  }
  pugi::xml_document xml;
  xml.load_string(body.c_str());
  return {xml.select_node("//Error/Code").node().child_value(),
          xml.select_node("//Error/Message").node().child_value()};
}

}  // namespace

AwsClient::AwsClient(WriteDeadline deadline)
    : deadline_(std::move(deadline)),
      region_(profile_.region()),
      key_source_(find_aws_keys(profile_)),
      route_(aws_route()) {
  // A malformed endpoint throws here, and not at the first request.
  for (const AwsService& service : {kAutoScaling, kEc2, kEks})
    static_cast<void>(profile_.endpoint(service.name, service.id));
}

const AwsKeys& AwsClient::current_keys() {
  constexpr std::int64_t kRenewalLead = 300;
  const std::int64_t now = std::time(nullptr);
  try {
    if (!keys_ || (keys_->expires && now + kRenewalLead >= *keys_->expires))
      keys_ = key_source_(http_, deadline_.stop);
  } catch (const kube::RemoteError&) {  // The old keys serve until they expire.
    if (!keys_ || keys_->expires <= now) throw;
  }
  return keys_.value();
}

kube::HttpRequest AwsClient::query(const AwsService& service, const std::string& action,
                                   FormFields fields) const {
  fields.insert(fields.begin(), {{"Action", action}, {"Version", service.version}});
  return form_request(profile_.endpoint(service.name, service.id), fields);
}

std::string AwsClient::send(const AwsService& service, const std::string& action,
                            const kube::HttpRequest& unsigned_request, bool is_write) {
  // EKS gets fewer tries: a private cluster may have no route to its API, and its answers are optional.
  const int most_tries = std::string_view(service.name) == kEks.name ? 2 : 6;
  kube::Backoff backoff(Duration(200), std::chrono::seconds(10));
  for (int tries = 1;; ++tries) {
    kube::HttpRequest request = signed_with(current_keys(), unsigned_request, region_, service.name);
    request.route = route_;
    if (is_write && (request.timeout = deadline_.time_allowed()) <= Duration::zero())
      throw kube::RemoteError("this replica may not act now");
    kube::HttpResponse response = http_.send(request, is_write ? std::stop_token() : deadline_.stop);
    if (response.ok()) return std::move(response.body);

    const AwsError error = read_error(response.body);
    const std::string& code = error.code;
    const bool is_throttled = response.status == 429 ||
                              is_one_of(code, {"Throttling", "ThrottlingException", "RequestLimitExceeded",
                                               "ResourceContention", "ScalingActivityInProgress"});
    const bool are_keys_bad = is_one_of(code, {"ExpiredToken", "RequestExpired", "InvalidClientTokenId",
                                               "AuthFailure", "SignatureDoesNotMatch"}) ||
                              (code.empty() && (absl::StrContains(error.message, "security token") ||
                                                absl::StrContains(error.message, "ignature")));
    if (are_keys_bad) keys_.reset();
    const bool is_passing = response.status >= 500 || response.failure_is_transient;
    if ((is_throttled || (are_keys_bad && tries == 1) || (is_passing && !is_write)) && tries < most_tries &&
        kube::sleep_for(std::max(backoff.next(), response.retry_after), deadline_.stop))
      continue;
    // AWS's message is left out for bad credentials: the one about a wrong signature repeats the request, and
    // with it the session token.
    const std::string kind = code.empty() ? fmt::format("HTTP {}", response.status) : code;
    const std::string cause =
        fmt::format("{}:{} failed: {}", service.name, action,
                    response.status == 0                    ? response.failure
                    : are_keys_bad || error.message.empty() ? kind
                                                            : kind + ": " + error.message);
    if (is_throttled || are_keys_bad || is_passing || response.status == 0) throw kube::RemoteError(cause);
    throw Refused(cause);
  }
}

void AwsClient::list(const AwsService& service, const std::string& action, const FormFields& fields,
                     const char* items, const std::function<void(pugi::xml_node)>& visit, int most_pages) {
  for (std::string next; most_pages-- > 0;) {
    FormFields asked = fields;
    if (!next.empty()) asked.emplace_back("NextToken", next);
    pugi::xml_document page;
    // Without this check, an answer that is not from AWS would be read as an empty list, such as no groups.
    if (!page.load_string(send(service, action, query(service, action, asked), false).c_str()) ||
        !page.child((action + "Response").c_str()))
      throw kube::RemoteError(fmt::format("the answer to {}:{} is not AWS's", service.name, action));
    for (const pugi::xpath_node& item : page.select_nodes(items)) visit(item.node());
    next = page.select_node("/*/nextToken | /*/*/NextToken").node().child_value();
    if (next.empty()) return;
  }
}

void AwsClient::write(const AwsService& service, const std::string& action, FormFields fields) {
  send(service, action, query(service, action, std::move(fields)), true);
}

Json AwsClient::get(const AwsService& service, const std::string& path) {
  Json answer =
      Json::parse(send(service, path, {.url = profile_.endpoint(service.name, service.id) + path}, false),
                  nullptr, false);
  if (!answer.is_object())
    throw kube::RemoteError(fmt::format("the answer to {}:{} is not AWS's", service.name, path));
  return answer;
}

}  // namespace kubestow::cloud
