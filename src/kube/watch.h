#pragma once

#include "kube/listing.h"

namespace kubestow::kube {

// A callback for each added, modified or deleted object. The value is valid only until the call returns.
using WatchSink = std::function<void(manifest::Value object, bool deleted)>;

// A parser for the body of a watch response, which holds one JSON event on each line.
class WatchStream {
 public:
  // `version` is set to the resourceVersion of each event, bookmarks included. Both arguments must outlive
  // the stream.
  WatchStream(std::string& version, const WatchSink& sink) : version_(version), sink_(sink) {}

  // Takes the next chunk of the body, and passes each complete change to the sink. Throws RemoteError on a
  // malformed event, and on an ERROR event other than an expiry.
  void feed(std::string_view bytes);
  // Whether the server reported that it has no history from that version, so that the caller must list again.
  [[nodiscard]] bool expired() const { return expired_; }

 private:
  void take_event(manifest::Value event);

  std::string& version_;
  const WatchSink& sink_;
  std::string line_;
  bool expired_ = false;
};

// Why a watch ended. After `time_is_up` it can resume from its version; after `list_again` it cannot.
enum class WatchEnd : std::uint8_t { time_is_up, list_again };

// Watches a kind in all namespaces for `time`, starting after `version`, which it advances. Throws
// RemoteError if the watch fails or ends early; the caller can then resume from `version`.
WatchEnd watch_objects(ApiClient& client, const ApiKind& kind, std::string& version,
                       std::chrono::seconds time, const WatchSink& sink, const std::stop_token& stop);

}  // namespace kubestow::kube
