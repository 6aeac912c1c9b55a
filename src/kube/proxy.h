#pragma once

#include <string>

namespace kubestow::kube {

// Whether an entry of the comma-separated NO_PROXY list covers the host, by Go's rules, which kubectl follows
// and libcurl does not. An entry is `*`, a CIDR block, an address, a domain with its subdomains, or with a
// leading `.` or `*.` only the subdomains. An address or a domain may end in `:PORT`.
bool bypasses_proxy(const std::string& no_proxy, const std::string& host, const std::string& port);

// Returns the proxy that Go would take from the environment, or "" for none. ALL_PROXY plays no part, and
// loopback is never proxied.
std::string proxy_from_environment(const std::string& scheme, const std::string& host,
                                   const std::string& port);

// Returns the proxy's URL as libcurl must be given it. Go lets a SOCKS5 proxy resolve the server's name.
std::string proxy_for_curl(const std::string& proxy);

}  // namespace kubestow::kube
