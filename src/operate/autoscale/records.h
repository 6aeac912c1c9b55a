#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>

namespace kubestow::operate {

// The timers and the back-off of one node group. Times are in Unix seconds. What has been ordered is not
// recorded, because the group's desired size tells that.
struct GroupRecord {
  std::int64_t first_order = 0;  // when kubestow first ordered nodes from the group; 0 if never
  bool has_had_node = false;     // whether one of its instances has been a Node of this cluster
  // Since when the group waits for nodes without one having started; 0 if it waits for none.
  std::int64_t short_since = 0;
  std::int64_t died_at =
      0;  // when, in that wait, an instance first ended before it had started; 0 if none has
  std::map<std::string, std::int64_t> unstarted_since;  // when each unstarted instance was first seen, by id
  std::string failure;                                  // the cause of the latest back-off
  std::int64_t failed_at = 0;
  std::int64_t backoff_seconds = 0;

  [[nodiscard]] bool is_backed_off(std::int64_t now) const { return now < failed_at + backoff_seconds; }
  // Whether an instance that was first seen at `since` replaces one that died at boot, and so will likely die
  // too.
  [[nodiscard]] bool is_relaunch(std::int64_t since) const { return died_at > 0 && since >= died_at; }
  // When the wait for that instance began. A relaunch gets no time of its own, or a loop of them would never
  // end.
  [[nodiscard]] std::int64_t awaited_since(std::int64_t since) const {
    return is_relaunch(since) ? short_since : since;
  }

  NLOHMANN_DEFINE_TYPE_INTRUSIVE_WITH_DEFAULT(GroupRecord, has_had_node, died_at, first_order, short_since,
                                              unstarted_since, failure, failed_at, backoff_seconds)
};

// The state that the autoscaler saves in its ConfigMap, because neither the cluster nor the provider would
// tell it to the next leader. Times are in Unix seconds.
struct ScalingRecords {
  std::map<std::string, GroupRecord> groups;
  std::int64_t last_add = 0;
  std::int64_t last_delete = 0;
  std::int64_t last_failed_delete = 0;

  NLOHMANN_DEFINE_TYPE_INTRUSIVE_WITH_DEFAULT(ScalingRecords, groups, last_add, last_delete,
                                              last_failed_delete)
};

}  // namespace kubestow::operate
