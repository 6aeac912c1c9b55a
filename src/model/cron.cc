#include "model/cron.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/time/civil_time.h>

#include "model/sorted_map.h"

namespace kubestow::inline model {
namespace {

// The values that one field of a schedule takes. `names` stand for the values from `least` on.
struct CronField {
  int least;
  int most;
  std::vector<std::string> names;
};

std::optional<int> parse_cron_value(const std::string& text, const CronField& field) {
  int value = field.least + static_cast<int>(absl::c_find(field.names, text) - field.names.begin());
  if (!absl::c_linear_search(field.names, text) && !absl::SimpleAtoi(text, &value)) return std::nullopt;
  return value >= field.least && value <= field.most ? std::optional(value) : std::nullopt;
}

// Reads a list of items such as `*`, `5`, `mon-fri` and `0-30/10`.
std::optional<std::bitset<64>> parse_cron_field(const std::string& text, const CronField& field) {
  std::bitset<64> values;
  for (const auto item : absl::StrSplit(text, ',')) {
    const std::vector<std::string> parts = absl::StrSplit(item, absl::MaxSplits('/', 1));
    const std::vector<std::string> ends = absl::StrSplit(parts[0], absl::MaxSplits('-', 1));
    const bool is_any = parts[0] == "*" || parts[0] == "?";
    const bool is_open = is_any || (ends.size() == 1 && parts.size() == 2);
    const std::optional<int> first = is_any ? field.least : parse_cron_value(ends.front(), field);
    const std::optional<int> last = is_open ? field.most : parse_cron_value(ends.back(), field);
    int step = 1;
    if (!first || !last || *first > *last || (parts.size() == 2 && !absl::SimpleAtoi(parts[1], &step)) ||
        step < 1)
      return std::nullopt;
    for (std::int64_t value = *first; value <= *last; value += step)
      values.set(static_cast<std::size_t>(value));
  }
  return values;
}

}  // namespace

std::optional<CronSchedule> CronSchedule::parse(const std::string& text) {
  static const SortedMap<std::string> kMacros = {{"@annually", "0 0 1 1 *"}, {"@yearly", "0 0 1 1 *"},
                                                 {"@monthly", "0 0 1 * *"},  {"@weekly", "0 0 * * 0"},
                                                 {"@daily", "0 0 * * *"},    {"@midnight", "0 0 * * *"},
                                                 {"@hourly", "0 * * * *"}};
  static const std::array<CronField, 5> kFields = {
      {{0, 59, {}},
       {0, 23, {}},
       {1, 31, {}},
       {1, 12, {"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"}},
       {0, 6, {"sun", "mon", "tue", "wed", "thu", "fri", "sat"}}}};
  const std::vector<std::string> words =
      absl::StrSplit(absl::AsciiStrToLower(kMacros.value_or(text, text)), ' ', absl::SkipEmpty());
  if (words.size() != kFields.size()) return std::nullopt;
  CronSchedule schedule;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::optional<std::bitset<64>> values = parse_cron_field(words[index], kFields[index]);
    if (!values) return std::nullopt;
    schedule.fields_[index] = *values;
  }
  const auto is_any = [](const std::string& word) { return word == "*" || word == "?"; };
  schedule.takes_either_day_ = !is_any(words[2]) && !is_any(words[4]);
  return schedule;
}

bool CronSchedule::has_fired_within(std::int64_t duration, std::int64_t now) const {
  // Every schedule that fires at all does so within eight years.
  constexpr std::int64_t kLongestGap = std::int64_t{8} * 366 * 24 * 3600;
  const absl::CivilSecond epoch(1970);
  const absl::CivilSecond earliest = epoch + now - std::min(duration, kLongestGap);
  const auto has = [&](std::size_t field, int value) {
    return fields_[field][static_cast<std::size_t>(value)];
  };
  for (absl::CivilMinute time(epoch + now); time > earliest; --time) {
    const bool by_date = has(2, time.day());
    const bool by_weekday = has(4, (static_cast<int>(absl::GetWeekday(time)) + 1) % 7);
    if (!has(3, time.month()) || !(takes_either_day_ ? by_date || by_weekday : by_date && by_weekday)) {
      time = absl::CivilDay(time);
    } else if (has(0, time.minute()) && has(1, time.hour())) {
      return true;
    }
  }
  return false;
}

}  // namespace kubestow::inline model
