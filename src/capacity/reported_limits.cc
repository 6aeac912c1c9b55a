#include "capacity/reported_limits.h"

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <map>
#include <set>

#include "machines/platforms.h"
#include "model/phrases.h"

namespace kubestow::capacity {
namespace {

using Reports = std::vector<const ReportedGroup*>;

std::string last_part_of(const std::string& name) { return name.substr(name.rfind('/') + 1); }

// Returns the zone in the URL of one of GKE's instance groups, or "".
std::string zone_of_report(const ReportedGroup& report) {
  constexpr std::string_view kMarker = "/zones/";
  const std::size_t marker = report.name.find(kMarker);
  if (marker == std::string::npos) return "";
  const std::size_t start = marker + kMarker.size();
  return report.name.substr(start, report.name.find('/', start) - start);
}

std::string without_last_words(std::string name, int words) {
  for (; words > 0; --words) name.resize(std::min(name.rfind('-'), name.size()));
  return name;
}

// Whether the cloud's name for a group is one that its platform derives from this pool's name.
bool is_named_after(const std::string& reported, const std::string& pool) {
  constexpr int kWordsOfUuid = 5;
  return reported == pool ||
         (reported.ends_with("-vmss") && without_last_words(reported, 2) == "aks-" + pool) ||
         (reported.starts_with("eks-") && without_last_words(reported, kWordsOfUuid) == "eks-" + pool) ||
         absl::StrContains(reported, "-nodegroup-" + pool + "-NodeGroup-") ||
         reported.starts_with(pool + ".");
}

// Returns the group that the report is about. A node of GKE is named like its instance group, less "grp", and
// a pool's groups in other zones differ only in the hash before that.
std::optional<GroupId> group_of_report(const ReportedGroup& report, const Catalog& catalog,
                                       const Snapshot& snapshot) {
  const std::string name = last_part_of(report.name);
  for (const GroupId id : catalog.group_ids()) {
    if (!catalog.groups[id].is_karpenters && is_named_after(name, catalog.groups[id].name)) return id;
  }
  std::set<std::optional<GroupId>> of_other_zones;
  for (const auto& node : snapshot.nodes) {
    if (absl::StrContains(node->provider_id, "/virtualMachineScaleSets/" + name + "/"))
      return catalog.group_of(*node);
    if (!name.ends_with("-grp")) continue;
    if (without_last_words(node->name, 1) == without_last_words(name, 1)) return catalog.group_of(*node);
    if (without_last_words(node->name, 2) == without_last_words(name, 2))
      of_other_zones.insert(catalog.group_of(*node));
  }
  if (of_other_zones.size() == 1) return *of_other_zones.begin();
  // A pool without nodes is known only by its name, which comes before the hash.
  std::optional<GroupId> longest;
  for (const GroupId id : catalog.group_ids()) {
    const Group& group = catalog.groups[id];
    if (group.size == 0 && !group.is_karpenters && name.ends_with("-grp") &&
        without_last_words(name, 2).ends_with("-" + group.name) &&
        (!longest || group.name.size() > catalog.groups[*longest].name.size()))
      longest = id;
  }
  return longest;
}

// GKE reports a pool's total limit in each zone as the total less the other zones' nodes. That leaves the
// same headroom in every zone, as equal limits for each zone do while the zones are equally large.
void apply_zonal_limits(GroupId id, const Reports& reports, Catalog& catalog, const Snapshot& snapshot) {
  Group& group = catalog.groups[id];
  const auto headroom_of = [](const ReportedGroup* each) { return each->max_size - each->target; };
  const int headroom = headroom_of(reports[0]);
  if (reports.size() > 1 &&
      absl::c_all_of(reports, [&](const auto* each) { return headroom_of(each) == headroom; })) {
    for (const ReportedGroup* each : reports) group.max_size.value() -= each == reports[0] ? 0 : headroom;
    if (headroom > 0 &&
        absl::c_all_of(reports, [&](const auto* each) { return each->target == reports[0]->target; }))
      group.assumptions.push_back(
          fmt::format("the autoscaler's status does not say whether group {} may grow by {} in each zone or "
                      "in all, so its limit is a guess at the smaller",
                      group.name, headroom));
  }
  for (const ReportedGroup* each : reports) {
    const std::string zone = zone_of_report(*each);
    catalog.add_limit(
        {.name = fmt::format("its maxSize of {} in {}", each->max_size, zone),
         .resource = std::string(kNodeCount),
         .least = each->min_size,
         .most = each->max_size,
         .nodes = NodeSelector::of(Selector::of(
             {{std::string(machines::kGkePoolLabel), group.name}, {std::string(label::kZone), zone}}))},
        snapshot);
  }
}

void apply_reports(GroupId id, const Reports& reports, Catalog& catalog, const Snapshot& snapshot) {
  Group& group = catalog.groups[id];
  std::int64_t least = 0;
  std::int64_t most = 0;
  std::int64_t target = 0;
  for (const ReportedGroup* each : reports) {
    least += each->min_size;
    most += each->max_size;
    target += each->target;
  }
  if (absl::c_any_of(reports, std::mem_fn(&ReportedGroup::is_backed_off)))
    group.assumptions.push_back(fmt::format(
        "the autoscaler has failed to add nodes to group {}, and waits before it tries again", group.name));
  if (target > group.size)
    group.assumptions.push_back(fmt::format(
        "the autoscaler has already asked for {} of group {}, which a plan counts among its new nodes",
        counted(target - group.size, "more node"), group.name));
  if (group.max_size) return;
  constexpr std::int64_t kLargest = std::numeric_limits<int>::max() / 2;
  group.max_size = static_cast<int>(std::min(most, kLargest));
  group.limit_is_guess = false;
  if (group.min_size == 0) group.min_size = static_cast<int>(std::min(least, kLargest));
  if (most < kLargest &&
      absl::c_none_of(reports, [](const auto* each) { return zone_of_report(*each).empty(); }))
    apply_zonal_limits(id, reports, catalog, snapshot);
}

}  // namespace

std::vector<std::string> GroupReports::zones_of(GroupId group) const {
  const auto found = by_group.find(group);
  if (found == by_group.end()) return {};
  std::set<std::string> zones;
  for (const ReportedGroup* report : found->second) zones.insert(zone_of_report(*report));
  return zones.contains("") ? std::vector<std::string>{} : std::vector(zones.begin(), zones.end());
}

GroupReports match_reported_groups(const Catalog& catalog, const Snapshot& snapshot, Warnings& warnings) {
  GroupReports reports{.is_complete = !snapshot.reported_groups.empty()};
  std::vector<std::string> unmatched;
  for (const ReportedGroup& report : snapshot.reported_groups) {
    if (const std::optional<GroupId> group = group_of_report(report, catalog, snapshot)) {
      reports.by_group[*group].push_back(&report);
    } else {
      unmatched.push_back(last_part_of(report.name));
      reports.is_complete = reports.is_complete && report.target == 0;
    }
  }
  if (!unmatched.empty())
    warnings.add(
        snapshot.reported_groups[0].source,
        fmt::format(
            "the autoscaler also has {}, which no node or NodeGroup describes, so no node is planned there",
            some_of(unmatched)));
  return reports;
}

void apply_reported_limits(const GroupReports& reports, Catalog& catalog, const Snapshot& snapshot) {
  for (const auto& [group, its_reports] : reports.by_group)
    apply_reports(group, its_reports, catalog, snapshot);
  for (Group& group : catalog.groups) {
    if (!group.limit_is_guess || !reports.is_complete || group.is_karpenters) continue;
    group.max_size = group.size;
    group.limit_is_guess = false;
    group.is_autoscaled = false;
  }
}

}  // namespace kubestow::capacity
