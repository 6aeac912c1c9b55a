#pragma once

#include <string>
#include <vector>

#include "simulate/cast.h"
#include "workload/quotas.h"

namespace kubestow::simulate {

// The quotas that could refuse one of a cast's pods.
class QuotaLedger {
 public:
  explicit QuotaLedger(const Cast& cast);

  [[nodiscard]] bool limits(std::size_t part) const { return !by_part_[part].empty(); }
  // The API server's reason for not creating the slot's pod now; empty if it would.
  [[nodiscard]] std::string refusal(const State& state, std::uint32_t slot) const;

 private:
  struct Account {
    const Quota* quota;
    workload::QuotaUse outside_the_cast;
    std::vector<std::pair<const Role*, workload::QuotaUse>> charges;
  };

  const Cast& cast_;
  std::vector<Account> accounts_;
  std::vector<std::vector<std::size_t>> by_part_;
};

}  // namespace kubestow::simulate
