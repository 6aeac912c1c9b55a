#include "kube/api_client.h"

#include <absl/time/clock.h>
#include <fmt/format.h>

namespace kubestow::kube {

std::string ApiReply::error_message() const {
  if (status == 0) return failure;
  const Json answer = Json::parse(body, nullptr, false);
  const bool has_message = answer.is_object() && answer.contains("message") && answer["message"].is_string();
  return has_message ? fmt::format("{} (HTTP {})", answer["message"].get<std::string>(), status)
                     : fmt::format("HTTP {}", status);
}

Json ApiReply::json() const {
  if (!ok()) throw RemoteError(error_message());
  Json answer = Json::parse(body, nullptr, false);
  if (!answer.is_object()) throw RemoteError("the server's answer is not a Kubernetes object");
  return answer;
}

ApiReply ApiClient::try_once(const ApiCall& call, const std::stop_token& stop) {
  HttpRequest request{.method = call.method,
                      .url = access_.server + call.path,
                      .headers = {"Accept: application/json"},
                      .timeout = call.timeout,
                      .on_body = call.on_body};
  if (!call.body.is_null()) {
    request.headers.push_back("Content-Type: " + call.content_type);
    request.body = manifest::json_text(call.body);
  }
  try {
    credentials_.sign(request, stop);
  } catch (const RemoteError& error) {
    return {{.failure = error.what()}, false};
  }
  if (call.time_allowed) {
    request.timeout = std::min(request.timeout, call.time_allowed());
    if (request.timeout <= Duration::zero()) return {{.failure = "this replica may not act now"}, false};
    // The timeout parameter makes the server give up on the request when the client does.
    request.url += fmt::format("{}timeout={}ms", call.path.find('?') == std::string::npos ? '?' : '&',
                               request.timeout.count());
  }
  return {http_.send(request, stop)};
}

ApiReply ApiClient::call(const ApiCall& call, const std::stop_token& stop) {
  constexpr int kMostTriesWithoutAnswer = 3;
  Backoff backoff(Duration(100), std::chrono::seconds(5));
  bool renewed = false;
  for (int tries = 1;; ++tries) {
    ApiReply reply = try_once(call, stop);
    if (reply.status == 401 && !std::exchange(renewed, true)) {
      credentials_.expire();
      continue;
    }
    const bool is_passing_fault =
        reply.status >= 500 || (reply.failure_is_transient && tries < kMostTriesWithoutAnswer);
    const bool is_worth_repeating = reply.status == 429 || (call.method == "GET" && is_passing_fault);
    if (!is_worth_repeating || tries >= call.tries ||
        !sleep_for(std::max(reply.retry_after, backoff.next()), stop))
      return reply;
  }
}

std::string api_path(const std::string& api_version, const std::string& plural, const std::string& ns,
                     const std::string& name) {
  return fmt::format("/{}/{}{}/{}{}", api_version == "v1" ? "api" : "apis", api_version,
                     ns.empty() ? "" : "/namespaces/" + url_escaped(ns), plural,
                     name.empty() ? "" : "/" + url_escaped(name));
}

std::string timestamp() { return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::Now(), absl::UTCTimeZone()); }

std::string micro_timestamp() {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", absl::Now(), absl::UTCTimeZone());
}

}  // namespace kubestow::kube
