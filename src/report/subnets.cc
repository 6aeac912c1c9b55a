#include "report/subnets.h"

#include <fmt/format.h>

#include "network/address_ledger.h"

namespace kubestow::report {
namespace {

// `subnet` is null if its size is not known.
Line subnet_row(const capacity::SubnetUse& use, const Subnet* subnet, const std::string& afterwards) {
  const std::int64_t size = subnet != nullptr && subnet->cidr ? subnet->cidr->size() : 0;
  const std::int64_t whole = std::max<std::int64_t>({size, use.available_before, use.available_after, 1});
  const std::int64_t taken = std::max(use.available_before - use.available_after, 0);
  return {{use.name},
          {use.zone},
          {.text = fmt::format("{} free{}", use.available_before, afterwards),
           .gauge = Gauge{whole - use.available_after - taken, taken, whole}}};
}

void write_gauge_legend(Page& page, const char* hatched) {
  if (page.is_html())
    page.line(
        {{fmt::format("A gauge is solid for the addresses in use{}, and empty for the free ones.", hatched),
          Tone::faint}});
}

}  // namespace

void write_planned_subnets(Page& page, const std::vector<capacity::SubnetUse>& uses,
                           std::span<const Subnet> subnets) {
  if (uses.empty()) return;
  page.section("Subnets", uses, "subnet", 3, [&](const capacity::SubnetUse& use) {
    const auto index = static_cast<std::size_t>(&use - uses.data());
    Line row = subnet_row(use, subnets.empty() ? nullptr : &subnets[index],
                          fmt::format(", then {}", use.available_after));
    row.push_back(
        {"room for " + counted(use.more_pods, "more pod"), use.more_pods == 0 ? Tone::caution : Tone::plain});
    return row;
  });
  write_gauge_legend(page, ", hatched for those that the plan takes");
}

void write_present_subnets(Page& page, const Snapshot& snapshot) {
  if (snapshot.subnets.empty()) return;
  Warnings given_elsewhere;
  const network::AddressLedger addresses(snapshot, given_elsewhere);
  page.section("Subnets", snapshot.subnets, "subnet", 3, [&](const Subnet& subnet) {
    const int available =
        addresses.available(static_cast<network::SubnetIndex>(&subnet - snapshot.subnets.data()));
    return subnet_row({subnet.name, subnet.zone, available, available}, &subnet, "");
  });
  write_gauge_legend(page, "");
}

}  // namespace kubestow::report
