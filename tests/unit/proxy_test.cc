#include "kube/proxy.h"

#include <gtest/gtest.h>

namespace kubestow::test {
namespace {

TEST(Proxy, NoProxyIsReadAsGoReadsIt) {
  const std::vector<std::tuple<std::string, std::string, bool>> cases = {
      {"example.com", "example.com", true},
      {"example.com", "api.Example.com", true},
      {"example.com", "badexample.com", false},
      {".example.com", "example.com", false},
      {"*.example.com", "api.example.com", true},
      {"*.example.com", "example.com", false},
      {"a, example.com:443", "example.com", true},
      {"example.com:6443", "example.com", false},
      {"10.0.0.0/8", "10.1.2.3", true},
      {"10.0.0.0/16", "10.1.2.3", false},
      {"10.1.2.3:443", "10.1.2.3", true},
      {"2.3", "10.1.2.3", false},
      {"fd00::/8", "[fd00::1]", true},
      {"[fd00::1]:443", "[fd00:0::1]", true},
      {"fd00::1", "[fd00::2]", false},
      {"a,*", "anything", true},
      {"", "anything", false}};
  for (const auto& [list, host, expected] : cases)
    EXPECT_EQ(kube::bypasses_proxy(list, host, "443"), expected) << list << " for " << host;
}

}  // namespace
}  // namespace kubestow::test
