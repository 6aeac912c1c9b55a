#include "report/html.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "embedded/blocks_js.h"
#include "embedded/cluster_js.h"
#include "embedded/details_js.h"
#include "embedded/dom_js.h"
#include "embedded/frame_html.h"
#include "embedded/lists_js.h"
#include "embedded/main_js.h"
#include "embedded/map_js.h"
#include "embedded/style_css.h"
#include "embedded/trace_js.h"
#include "report/capacity.h"
#include "report/page_json.h"
#include "report/picture.h"
#include "report/sentences.h"
#include "report/stuck_text.h"
#include "report/subnets.h"
#include "report/text.h"

namespace kubestow::report {
namespace {

// Splits off the "file:line: " with which a warning may begin, so that it becomes a link.
Line warning_line(const std::string& warning, const SourceTexts& texts) {
  const std::size_t end = warning.find(": ");
  const std::size_t colon =
      end == std::string::npos || end == 0 ? std::string::npos : warning.rfind(':', end - 1);
  std::uint32_t line = 0;
  if (colon == std::string::npos || !texts.contains(warning.substr(0, colon)) ||
      !absl::SimpleAtoi(warning.substr(colon + 1, end - colon - 1), &line))
    return {{warning}};
  return {
      {warning.substr(0, end), Tone::plain, {std::make_shared<const std::string>(warning, 0, colon), line}},
      {warning.substr(end)}};
}

// Returns the HTML file with the page, the input's warnings and the map. `plan` may be null.
std::string framed(const char* kind, Page& page, const capacity::Plan* plan, const HtmlInput& input) {
  page.topic("Warnings");
  for (const std::string& warning : input.summary.warnings) {
    page.entry();
    page.line(warning_line(warning, input.texts));
  }
  Document document(kind);
  document.field("passes", input.passes);
  document.field("version", version_sentence(input.summary));
  add_page(document, page, input.texts);
  add_picture(document, input.snapshot, plan);
  // Every "<" is escaped, so that no text in the JSON can close its script element.
  const std::string report =
      absl::StrReplaceAll(std::move(document).finish({.version = input.summary.version}), {{"<", "\\u003c"}});
  const std::string script =
      absl::StrCat(embedded::dom_js, embedded::lists_js, embedded::blocks_js, embedded::cluster_js,
                   embedded::map_js, embedded::details_js, embedded::trace_js, embedded::main_js);
  return absl::StrReplaceAll(embedded::frame_html,
                             {{"{style}", embedded::style_css}, {"{report}", report}, {"{script}", script}});
}

// Explains the new nodes and the pending pods on the map of a command that is about something else.
void write_plan_of_map(Page& page, const capacity::Plan& plan, const Snapshot& snapshot) {
  write_stuck_pods(page, plan.pending);
  if (!plan.new_nodes.empty()) {
    page.topic("New nodes");
    page.line({{absl::StrCat("The map has ", counted(plan.new_nodes.size(), "new node"),
                             " for pending pods. kubestow plan looks for the cheapest ones.")}});
  }
  write_planned_subnets(page, plan.subnets, snapshot.subnets);
}

}  // namespace

std::string plan_as_html(const capacity::Plan& plan, const ReadTimings& timings, const HtmlInput& input) {
  Page page(kHtmlStyle);
  write_plan(page, plan, advise::spread_after(plan, input.snapshot), input.snapshot.subnets, timings);
  return framed("Plan", page, &plan, input);
}

std::string capacity_as_html(const advise::CapacityReview& review, const HtmlInput& input) {
  Page page(kHtmlStyle);
  write_capacity(page, review);
  write_present_subnets(page, input.snapshot);
  return framed("Capacity", page, &review.measured, input);
}

std::string findings_as_html(const advise::CheckResult& review, const capacity::Plan& plan,
                             const HtmlInput& input) {
  Page page(kHtmlStyle);
  write_check(page, review, input.texts);
  write_plan_of_map(page, plan, input.snapshot);
  return framed("Check", page, &plan, input);
}

std::string difference_as_html(const advise::Difference& difference, ComparedTexts texts,
                               const capacity::Plan& plan, const HtmlInput& input) {
  Page page(kHtmlStyle);
  write_difference(page, difference, texts);
  write_plan_of_map(page, plan, input.snapshot);
  return framed("Diff", page, &plan, input);
}

std::string forecast_as_html(const simulate::Forecast& forecast, const char* kind, std::string_view title,
                             const HtmlInput& input) {
  Page page(kHtmlStyle);
  write_forecast(page, forecast, title);
  write_present_subnets(page, input.snapshot);
  return framed(kind, page, nullptr, input);
}

std::string upgrade_as_html(const simulate::Forecast& forecast, const advise::UpgradeAdvice& advice,
                            const simulate::Baseline& baseline, const HtmlInput& input) {
  Page page(kHtmlStyle);
  write_upgrade(page, forecast, advice, baseline);
  write_present_subnets(page, input.snapshot);
  return framed("Upgrade", page, nullptr, input);
}

}  // namespace kubestow::report
