#pragma once

#include "kube/listing.h"

namespace kubestow::kube {

using WatchSink = std::function<void(manifest::Value object, bool deleted)>;

// Turns the bytes of a watch into changes. Throws RemoteError on what is not a watch.
class WatchStream {
 public:
  // `version` is advanced with each event.
  WatchStream(std::string& version, const WatchSink& sink) : version_(version), sink_(sink) {}

  void feed(std::string_view bytes);
  // The server no longer has the history from that version.
  [[nodiscard]] bool expired() const { return expired_; }

 private:
  void take_event(manifest::Value event);

  std::string& version_;
  const WatchSink& sink_;
  std::string line_;
  bool expired_ = false;
};

enum class WatchEnd : std::uint8_t { time_is_up, list_again };

// Follows the changes after `version` for a time. Throws RemoteError, after which it can resume from
// `version`.
WatchEnd watch_objects(ApiClient& client, const ApiKind& kind, std::string& version,
                       std::chrono::seconds time, const WatchSink& sink, const std::stop_token& stop);

}  // namespace kubestow::kube
