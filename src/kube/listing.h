#pragma once

#include "kube/api_kinds.h"

namespace kubestow::kube {

enum class Availability : std::uint8_t { available, forbidden, absent };

struct ListOutcome {
  Availability availability = Availability::available;
  std::string version;  // to watch from
};

struct ListSink {
  // Called before the first item, and again if the server forgets the list half-way.
  std::function<void()> begin;
  manifest::DocumentSink add;
};

// Page by page, as of one moment. An empty namespace means all. Throws RemoteError.
ListOutcome list_objects(ApiClient& client, const ApiKind& kind, const std::string& ns, const ListSink& sink,
                         const std::stop_token& stop = {});

// What `read` makes of each object. Here a list that is forbidden or absent throws too.
template <typename Read>
auto list_all(ApiClient& client, const ApiKind& kind, const std::string& ns, Read read,
              const std::stop_token& stop) {
  std::vector<std::invoke_result_t<Read, manifest::Value>> results;
  const ListSink sink = {[&] { results.clear(); },
                         [&](manifest::Value object) { results.push_back(read(object)); }};
  if (list_objects(client, kind, ns, sink, stop).availability != Availability::available)
    throw RemoteError(kind.plural + " may not be listed");
  return results;
}

// Ends with `?` or `&`, for more of the query.
std::string collection_query(const ApiKind& kind, const std::string& ns);

}  // namespace kubestow::kube
