#include "kube/proxy.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <arpa/inet.h>

#include <array>
#include <bitset>

#include "kube/http.h"
#include "kube/subprocess.h"

namespace kubestow::kube {
namespace {

// Returns the bits of an IPv4 or IPv6 address as a text of zeros and ones, or "" for any other host.
std::string address_bits(absl::string_view host) {
  const std::string bare(absl::StripSuffix(absl::StripPrefix(host, "["), "]"));
  std::array<unsigned char, 16> bytes{};
  const std::size_t size = inet_pton(AF_INET, bare.c_str(), bytes.data()) == 1    ? 4
                           : inet_pton(AF_INET6, bare.c_str(), bytes.data()) == 1 ? 16
                                                                                  : 0;
  std::string bits;
  for (std::size_t index = 0; index < size; ++index) bits += std::bitset<8>(bytes.at(index)).to_string();
  return bits;
}

bool entry_covers(std::string entry, const std::string& host, const std::string& port) {
  if (entry == "*") return true;
  const std::string bits = address_bits(host);
  if (const std::size_t slash = entry.find('/'); slash != std::string::npos) {
    const std::string block = address_bits(entry.substr(0, slash));
    std::size_t length = 0;
    return !bits.empty() && block.size() == bits.size() &&
           absl::SimpleAtoi(entry.substr(slash + 1), &length) && length <= bits.size() &&
           bits.starts_with(block.substr(0, length));
  }
  if (const std::size_t colon = entry.rfind(':'); colon != std::string::npos && address_bits(entry).empty()) {
    if (entry.substr(colon + 1) != port) return false;
    entry.resize(colon);
  }
  if (!bits.empty()) return bits == address_bits(entry);
  if (entry.starts_with("*.")) entry.erase(0, 1);
  return entry.starts_with('.') ? host.ends_with(entry) : host == entry || host.ends_with("." + entry);
}

std::string in_either_case(const std::string& name) {
  const std::string upper = environment(name.c_str());
  return upper.empty() ? environment(absl::AsciiStrToLower(name).c_str()) : upper;
}

}  // namespace

bool bypasses_proxy(const std::string& no_proxy, const std::string& host, const std::string& port) {
  const std::vector<std::string> entries = absl::StrSplit(no_proxy, ',', absl::SkipWhitespace());
  return std::ranges::any_of(entries, [&](const std::string& entry) {
    return entry_covers(absl::AsciiStrToLower(absl::StripAsciiWhitespace(entry)), absl::AsciiStrToLower(host),
                        port);
  });
}

std::string proxy_from_environment(const std::string& scheme, const std::string& host,
                                   const std::string& port) {
  if (is_loopback(host) || bypasses_proxy(in_either_case("NO_PROXY"), host, port)) return "";
  return in_either_case(scheme == "https" ? "HTTPS_PROXY" : "HTTP_PROXY");
}

std::string proxy_for_curl(const std::string& proxy) {
  return proxy.starts_with("socks5://") ? "socks5h" + proxy.substr(proxy.find(':')) : proxy;
}

}  // namespace kubestow::kube
