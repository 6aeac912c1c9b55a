#include "model/network.h"

#include <absl/strings/numbers.h>
#include <arpa/inet.h>

namespace kubestow::inline model {

std::optional<Cidr> Cidr::parse(const std::string& text) {
  const std::size_t slash = text.find('/');
  Cidr cidr;
  in_addr address{};
  if (inet_pton(AF_INET, text.substr(0, slash).c_str(), &address) != 1) return std::nullopt;
  if (slash != std::string::npos && !absl::SimpleAtoi(text.substr(slash + 1), &cidr.prefix_length))
    return std::nullopt;
  if (cidr.prefix_length < 0 || cidr.prefix_length > 32) return std::nullopt;
  cidr.first = static_cast<std::uint32_t>(ntohl(address.s_addr) / cidr.size() * cidr.size());
  return cidr;
}

}  // namespace kubestow::inline model
