#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <string>

namespace kubestow::inline model {

// A cron schedule in UTC, with five fields or as a macro such as @daily.
class CronSchedule {
 public:
  // The result is empty if the text is no schedule.
  static std::optional<CronSchedule> parse(const std::string& text);

  // Whether the schedule has fired in the `duration` seconds up to the Unix time `now`.
  [[nodiscard]] bool has_fired_within(std::int64_t duration, std::int64_t now) const;

 private:
  std::array<std::bitset<64>, 5> fields_;  // minutes, hours, days of the month, months and days of the week
  // If both fields for days are restricted, a day need match only one of them.
  bool takes_either_day_ = false;
};

}  // namespace kubestow::inline model
