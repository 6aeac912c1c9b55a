#pragma once

#include "kube/api_kinds.h"

namespace kubestow {

enum class Availability : std::uint8_t { available, forbidden, absent };

struct ListOutcome {
  Availability availability = Availability::available;
  std::string version;  // to watch from
};

struct ListSink {
  // Called before the first item, and again if the server forgets the list half-way.
  std::function<void()> begin;
  DocumentSink add;
};

// Page by page, as of one moment. An empty namespace means all. Throws RemoteError.
ListOutcome list_objects(ApiClient& client, const ApiKind& kind, const std::string& ns, const ListSink& sink,
                         const std::stop_token& stop = {});

// Ends with `?` or `&`, for more of the query.
std::string collection_query(const ApiKind& kind, const std::string& ns);

}  // namespace kubestow
