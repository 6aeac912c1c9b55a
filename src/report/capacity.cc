#include "report/capacity.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "report/json_document.h"
#include "report/sentences.h"

namespace kubestow::report {
namespace {

using Amounts = std::map<std::string, std::int64_t>;

std::int64_t amount_in(const Amounts& amounts, const std::string& resource) {
  return amounts.contains(resource) ? amounts.at(resource) : 0;
}

std::string share_of(const capacity::Usage& usage, const std::string& resource, const Amounts& part) {
  const std::int64_t whole = amount_in(usage.allocatable, resource);
  return whole == 0 ? "-"
                    : fmt::format("{:.0f}%", 100 * static_cast<double>(amount_in(part, resource)) /
                                                 static_cast<double>(whole));
}

std::string stranded_of(const capacity::Usage& usage) {
  constexpr std::int64_t kWorthMentioning = 50;  // one part in this many
  std::vector<std::string> parts;
  for (const auto& [resource, amount] : usage.stranded) {
    if (amount > amount_in(usage.allocatable, resource) / kWorthMentioning)
      parts.push_back(fmt::format("{} of {}", share_of(usage, resource, usage.stranded), resource));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

void write_usage(Page& page, const advise::CapacityReview& review) {
  std::vector<std::string> resources = {"cpu", "memory", "pods"};
  for (const auto& [resource, amount] : review.usage.total.requested) {
    if (amount > 0 && resource.find('/') != std::string::npos) resources.push_back(resource);
  }
  std::vector<Line> rows;
  const auto add_rows = [&](const char* kind, const std::vector<capacity::Usage>& list) {
    Line& header =
        rows.emplace_back(Line{{kind, Tone::header}, {"nodes", Tone::header}, {"cost", Tone::header}});
    for (const std::string& resource : resources) header.push_back({resource, Tone::header});
    header.push_back({"stranded", Tone::header});
    for (const capacity::Usage& usage : std::span(list).first(page.shown_of(list.size()))) {
      Line& row = rows.emplace_back(Line{
          {usage.name.empty() ? "(none)" : usage.name}, {std::to_string(usage.nodes)}, {hourly(usage.cost)}});
      for (const std::string& resource : resources)
        row.push_back({.text = share_of(usage, resource, usage.requested),
                       .gauge = Gauge{amount_in(usage.requested, resource), 0,
                                      amount_in(usage.allocatable, resource)}});
      row.push_back({stranded_of(usage), Tone::caution});
    }
  };
  add_rows("zone", review.usage.zones);
  add_rows("group", review.usage.groups);
  page.heading("Requested, of what the nodes can give");
  page.table(rows, resources.size() + 3);
  page.note_omitted(review.usage.groups.size(), "group");
}

void write_headroom(Page& page, std::vector<advise::Headroom> headroom) {
  if (headroom.empty()) return;
  constexpr std::size_t kMostRows = 10;
  const std::size_t count = headroom.size();
  absl::c_stable_sort(headroom, [](const advise::Headroom& a, const advise::Headroom& b) {
    return std::pair(a.more, -a.pending) < std::pair(b.more, -b.pending);
  });
  headroom.resize(page.shows_everything() ? count : std::min(count, kMostRows));
  std::vector<Line> rows = {{}};
  for (const char* title :
       {"workload", "replicas", "more now", "with growth", "after a zone loss", "what runs out now"})
    rows[0].push_back({title, Tone::header});
  for (const advise::Headroom& each : headroom) {
    rows.push_back({{each.workload},
                    {std::to_string(each.replicas) +
                     (each.pending > 0 ? fmt::format(", {} pending", each.pending) : "")},
                    {std::to_string(each.more), each.more == 0 ? Tone::bad : Tone::plain},
                    {each.more_with_growth ? std::to_string(*each.more_with_growth) : "no limit"},
                    {std::to_string(each.more_after_zone_loss)},
                    {fmt::format("{}: {}", schedule::name_of(each.limit.rule), each.limit.detail)}});
  }
  page.heading(count > 1 ? "Room for more replicas, each workload on its own, the least first"
                         : "Room for more replicas");
  page.table(rows, 5);
  if (headroom.size() < count)
    page.line(
        {{fmt::format("  and {} more; name one, or add --full", count - headroom.size()), Tone::faint}});
}

Json amounts_json(const Amounts& amounts) {
  Json json = Json::object();
  for (const auto& [resource, amount] : amounts) json[resource] = amount_text(resource, amount);
  return json;
}

Json usage_json(const capacity::Usage& usage) {
  return {{"name", or_null(usage.name)},
          {"nodes", usage.nodes},
          {"hourlyCost", capacity::in_currency(usage.cost)},
          {"allocatable", amounts_json(usage.allocatable)},
          {"requested", amounts_json(usage.requested)},
          {"stranded", amounts_json(usage.stranded)}};
}

}  // namespace

void write_capacity(Page& page, const advise::CapacityReview& review) {
  const capacity::Usage& total = review.usage.total;
  std::string headline =
      fmt::format("{} for {}, with {} of CPU and {} of memory requested.", counted(total.nodes, "node"),
                  hourly_and_monthly(total.cost), share_of(total, "cpu", total.requested),
                  share_of(total, "memory", total.requested));
  if (total.cost != review.current_cost)
    headline += fmt::format(" The present nodes cost {}.", hourly(review.current_cost));
  if (review.pending_pods > 0)
    headline += fmt::format(" {} no place on them.", review.pending_pods == 1
                                                         ? "1 pod finds"
                                                         : fmt::format("{} pods find", review.pending_pods));
  page.headline({{headline, review.pending_pods > 0 ? Tone::bad : Tone::good}});
  write_usage(page, review);
  if (review.usage.has_list_prices) page.line({{kListPriceNote, Tone::faint}});
  write_headroom(page, review.headroom);
}

std::string capacity_as_text(const advise::CapacityReview& review, PageStyle style) {
  Page page(style);
  write_capacity(page, review);
  return std::move(page).text();
}

std::string capacity_as_json(const advise::CapacityReview& review, const InputSummary& input) {
  Document document("Capacity");
  document.list("groups", review.usage.groups, usage_json);
  document.list("zones", review.usage.zones, usage_json);
  document.field("cost", {{"current", capacity::in_currency(review.current_cost)},
                          {"after", capacity::in_currency(review.usage.total.cost)},
                          {"isIndicative", review.usage.has_list_prices}});
  document.field("pendingPods", review.pending_pods);
  document.list("headroom", review.headroom, [](const advise::Headroom& each) {
    return Json{{"workload", each.workload},
                {"replicas", each.replicas},
                {"pending", each.pending},
                {"more", each.more},
                {"moreWithGrowth", each.more_with_growth ? Json(*each.more_with_growth) : Json()},
                {"moreAfterZoneLoss", each.more_after_zone_loss},
                {"limit", schedule::name_of(each.limit.rule)},
                {"detail", each.limit.detail}};
  });
  return std::move(document).finish(input);
}

}  // namespace kubestow::report
