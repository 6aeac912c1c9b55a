#include "kube/watch.h"

#include <fmt/format.h>

#include "manifest/json_reader.h"

namespace kubestow::kube {

void WatchStream::feed(std::string_view bytes) {
  constexpr std::size_t kLargestEvent = 64 << 20;
  for (std::size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos;
       bytes.remove_prefix(end + 1)) {
    if (line_.append(bytes.substr(0, end)).empty()) continue;
    try {
      if (!manifest::read_json(line_, nullptr, [this](manifest::Value event) { take_event(event); }))
        throw RemoteError("a watch event is not JSON");
    } catch (const InputError& error) {
      throw RemoteError("a watch event cannot be read: " + error.cause());
    }
    line_.clear();
  }
  if (line_.append(bytes).size() > kLargestEvent) throw RemoteError("a watch event is larger than 64 MiB");
}

void WatchStream::take_event(manifest::Value event) {
  const std::string_view type = event["type"].text();
  const manifest::Value object = event["object"];
  if (type == "ERROR") {
    // "Too large resource version" means that the version is ahead of the server's, as after an etcd restore.
    expired_ = object["code"].integer() == 410 ||
               object["message"].text().find("Too large resource version") != std::string_view::npos;
    if (!expired_) throw RemoteError("the watch failed: " + object["message"].string());
    return;
  }
  std::string version = object["metadata"]["resourceVersion"].required_string();
  if (type != "BOOKMARK") sink_(object, type == "DELETED");
  version_ = std::move(version);
}

WatchEnd watch_objects(ApiClient& client, const ApiKind& kind, std::string& version,
                       std::chrono::seconds time, const WatchSink& sink, const std::stop_token& stop) {
  WatchStream stream(version, sink);
  const Clock::time_point start = Clock::now();
  const ApiReply reply = client.call(
      {.path = fmt::format("{}watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
                           collection_query(kind, ""), time.count(), url_escaped(version)),
       .timeout = time + std::chrono::seconds(10),
       .tries = 1,
       .on_body = [&](std::string_view bytes) { stream.feed(bytes); }},
      stop);
  if (stream.expired() || reply.status == 410 || reply.status == 404 || reply.status == 504)
    return WatchEnd::list_again;
  if (!reply.ok()) {
    sleep_for(reply.retry_after, stop);
    throw RemoteError(fmt::format("cannot watch {}: {}", kind.plural, reply.error_message()));
  }
  // A server also ends a watch with a success status when it shuts down or the client falls behind, so an
  // early end counts as a failure.
  if (Clock::now() - start < Duration(time) * 9 / 10)
    throw RemoteError(fmt::format("the watch of {} ended early", kind.plural));
  return WatchEnd::time_is_up;
}

}  // namespace kubestow::kube
