#pragma once

#include "kube/api_kinds.h"

namespace kubestow::kube {

// Whether a kind could be listed. `forbidden` stands for HTTP 403, and `absent` for 404.
enum class Availability : std::uint8_t { available, forbidden, absent };

// The result of listing one kind.
struct ListOutcome {
  Availability availability = Availability::available;
  std::string version;  // the list's resourceVersion, from which a watch can start
};

// The callbacks that receive the objects of a list.
struct ListSink {
  // This must discard the items received so far. It is called before the first item, again if the list
  // expires half-way and restarts, and when the kind turns out to be forbidden or absent.
  std::function<void()> begin;
  manifest::DocumentSink add;
};

// Lists a kind page by page, all at one resourceVersion. An empty `ns` means all namespaces. Throws
// RemoteError on any failure other than a 403 or 404.
ListOutcome list_objects(ApiClient& client, const ApiKind& kind, const std::string& ns, const ListSink& sink,
                         const std::stop_token& stop = {});

// Lists a kind, and returns the result of `read` for each object. Unlike list_objects(), this also throws
// RemoteError if the kind is forbidden or absent.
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

// Returns the collection's path with the kind's selectors. The result ends in `?` or `&`, so that more query
// parameters can be appended.
std::string collection_query(const ApiKind& kind, const std::string& ns);

}  // namespace kubestow::kube
