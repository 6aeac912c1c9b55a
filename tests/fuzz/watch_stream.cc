#include "fuzz/targets.h"
#include "kube/watch.h"

namespace kubestow::fuzz {
namespace {

std::string events_in(std::string_view bytes, std::size_t piece) {
  std::string seen;
  std::string version;
  const kube::WatchSink sink = [&](manifest::Value object, bool deleted) {
    seen += (deleted ? "-" : "+") + manifest::json_text(manifest::as_json(object));
  };
  kube::WatchStream stream(version, sink);
  try {
    for (std::size_t at = 0; at < bytes.size(); at += piece) stream.feed(bytes.substr(at, piece));
  } catch (const kube::RemoteError& error) {
    seen += error.what();
  }
  return seen + version + (stream.expired() ? " expired" : "");
}

}  // namespace

void watch_stream(const std::string& bytes) {
  require(events_in(bytes, bytes.size()) == events_in(bytes, 1 + bytes.size() % 13),
          "it does not matter how the bytes arrive");
}

}  // namespace kubestow::fuzz
