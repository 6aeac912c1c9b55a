#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>

namespace kubestow::operate {

// What the autoscaler saves, since neither the cluster nor the provider would tell the next leader. Times are
// in Unix seconds. What has been ordered is not here: the groups' own sizes say that.
struct GroupRecord {
  std::int64_t first_order = 0;
  std::int64_t short_since = 0;  // since when it has fewer instances than it should
  std::map<std::string, std::int64_t> unstarted_since;
  std::string failure;
  std::int64_t failed_at = 0;
  std::int64_t backoff_seconds = 0;

  [[nodiscard]] bool is_backed_off(std::int64_t now) const { return now < failed_at + backoff_seconds; }

  NLOHMANN_DEFINE_TYPE_INTRUSIVE_WITH_DEFAULT(GroupRecord, first_order, short_since, unstarted_since, failure,
                                              failed_at, backoff_seconds)
};

struct ScalingRecords {
  std::map<std::string, GroupRecord> groups;
  std::int64_t last_add = 0;
  std::int64_t last_delete = 0;
  std::int64_t last_failed_delete = 0;

  NLOHMANN_DEFINE_TYPE_INTRUSIVE_WITH_DEFAULT(ScalingRecords, groups, last_add, last_delete,
                                              last_failed_delete)
};

}  // namespace kubestow::operate
