#include "kube/listing.h"

#include <fmt/format.h>

#include "manifest/json_reader.h"

namespace kubestow::kube {

std::string collection_query(const ApiKind& kind, const std::string& ns) {
  return api_path(kind.api_version(), kind.plural, ns) +
         (kind.field_selector.empty() ? "?" : "?fieldSelector=" + url_escaped(kind.field_selector) + "&") +
         (kind.label_selector.empty() ? "" : "labelSelector=" + url_escaped(kind.label_selector) + "&");
}

ListOutcome list_objects(ApiClient& client, const ApiKind& kind, const std::string& ns, const ListSink& sink,
                         const std::stop_token& stop) {
  constexpr int kMostRestarts = 3;
  const auto failure = [&](const std::string& cause) {
    return RemoteError(fmt::format("cannot list {} at {}: {}", kind.plural, client.access().server, cause));
  };
  std::string next_page;
  for (int restarts = 0;;) {
    if (next_page.empty()) sink.begin();
    ApiReply reply = client.call({.path = collection_query(kind, ns) + "limit=500" +
                                          (next_page.empty() ? "" : "&continue=" + url_escaped(next_page))},
                                 stop);
    next_page.clear();
    if (reply.status == 410 && ++restarts <= kMostRestarts) continue;
    if (reply.status == 403 || reply.status == 404) {
      sink.begin();
      return {reply.status == 403 ? Availability::forbidden : Availability::absent};
    }
    if (!reply.ok()) throw failure(reply.error_message());
    std::optional<std::string> version;
    try {
      manifest::read_json(reply.body, nullptr, [&](manifest::Value document) {
        // The reader passes items that state their own kind one by one, before the list itself.
        if (document["kind"].text() == kind.kind) return sink.add(document);
        if (!document["kind"].text().ends_with("List")) return;
        for (const manifest::Value item : document["items"].items()) sink.add(item);
        next_page = document["metadata"]["continue"].string();
        version = document["metadata"]["resourceVersion"].string();
      });
    } catch (const InputError& error) {
      throw failure(error.cause());
    }
    if (!version) throw failure("the answer is not a Kubernetes list");
    if (next_page.empty()) return {Availability::available, *version};
  }
}

}  // namespace kubestow::kube
