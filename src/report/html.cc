#include "report/html.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "embedded/dom_js.h"
#include "embedded/frame_html.h"
#include "embedded/main_js.h"
#include "embedded/map_js.h"
#include "embedded/panels_js.h"
#include "embedded/style_css.h"
#include "embedded/trace_js.h"
#include "report/json_rows.h"
#include "report/picture.h"
#include "report/sentences.h"
#include "report/stuck_text.h"
#include "report/upgrade.h"

namespace kubestow::report {
namespace {

Document begin_report(const char* kind, const Span& headline) {
  Document document(kind);
  document.field("headline", headline.text);
  document.field("isGoodNews", headline.tone == Tone::good);
  return document;
}

// Finishes the document, and returns the HTML page that embeds it with the style sheet and the scripts.
std::string framed(Document document, const InputSummary& input) {
  // Every "<" is escaped, so that no text in the JSON can close its script element.
  const std::string report = absl::StrReplaceAll(std::move(document).finish(input), {{"<", "\\u003c"}});
  const std::string script = absl::StrCat(embedded::dom_js, embedded::map_js, embedded::trace_js,
                                          embedded::panels_js, embedded::main_js);
  return absl::StrReplaceAll(embedded::frame_html,
                             {{"{style}", embedded::style_css}, {"{report}", report}, {"{script}", script}});
}

// Adds the `subnets` field, with the size of each subnet. `uses` must be in the order of the snapshot's
// subnets.
void add_gauges(Document& document, const Snapshot& snapshot, std::vector<Json> uses) {
  for (std::size_t index = 0; index < uses.size(); ++index) {
    const std::optional<Cidr>& cidr = snapshot.subnets[index].cidr;
    uses[index]["size"] = cidr ? Json(cidr->size()) : Json();
  }
  document.field("subnets", uses);
}

void add_planned_cluster(Document& document, const Snapshot& snapshot, const capacity::Plan& plan) {
  add_picture(document, snapshot, plan);
  std::vector<Json> uses(plan.subnets.size());
  std::ranges::transform(plan.subnets, uses.begin(), subnet_json);
  add_gauges(document, snapshot, std::move(uses));
  document.list("pending", group_stuck_pods(plan.pending), [](const StuckGroup& group) {
    const schedule::Diagnosis& diagnosis = *group.example->diagnosis;
    return Json{{"workload", group.workload},
                {"pods", group.pods},
                {"message", diagnosis.message},
                {"blockers", blockers_json(diagnosis.blockers)}};
  });
}

// Returns verdict_json() with, for each step of the trace, the nodes whose pods changed.
Json located_verdict(const simulate::Verdict& verdict) {
  Json json = verdict_json(verdict);
  for (std::size_t step = 0; step < verdict.trace.size(); ++step) {
    Json& changes = json["trace"][step]["changes"] = Json::array();
    for (const auto& [node, now] : verdict.trace[step].changes)
      changes.push_back(
          {{"node", node}, {"zone", now.zone}, {"replicas", now.replicas}, {"updated", now.updated}});
  }
  return json;
}

// Adds the excerpts that the findings refer to. Whole files are never embedded, as they may hold secrets.
void add_sources(Document& document, const advise::CheckResult& review, const SourceTexts& texts) {
  Excerpts excerpts(texts);
  std::map<std::string, std::map<std::uint32_t, std::string>> files;
  for (const advise::Finding& finding : review.findings) {
    if (!finding.source.file) continue;
    auto& lines = files[*finding.source.file];
    lines.merge(excerpts.keys_above(finding.source));
    // Findings on one line may differ in how much of the line is safe to show, so the shortest excerpt wins.
    const std::string excerpt = excerpts.line_of(finding);
    std::string& shown = lines.try_emplace(finding.source.line, excerpt).first->second;
    if (excerpt.size() < shown.size()) shown = excerpt;
  }
  document.list("sources", std::vector(files.begin(), files.end()), [](const auto& file) {
    const bool is_on_disk = !file.first.starts_with('<');
    return Json{{"file", file.first},
                {"uri", is_on_disk ? Json(uri_of(file.first)) : Json()},
                {"lines", file.second}};
  });
}

}  // namespace

std::string plan_as_html(const capacity::Plan& plan, const Snapshot& snapshot, const InputSummary& input) {
  Document document = begin_report("Plan", headline_of(plan));
  add_planned_cluster(document, snapshot, plan);
  return framed(std::move(document), input);
}

std::string findings_as_html(const advise::CheckResult& review, advise::CheckContext& context,
                             const SourceTexts& texts, const InputSummary& input) {
  Document document = begin_report("Check", headline_of(review));
  add_planned_cluster(document, context.snapshot(), context.plan());
  const manifest::Origins origins(texts);
  document.list("findings", review.findings, [&](const advise::Finding& finding) {
    Json json = finding_json(finding, origins);
    if (finding.verdict) json["verdict"] = located_verdict(*finding.verdict);
    return json;
  });
  add_sources(document, review, texts);
  return framed(std::move(document), input);
}

std::string forecast_as_html(const simulate::Forecast& forecast, const char* kind,
                             const simulate::Baseline& baseline, const InputSummary& input,
                             const advise::UpgradeAdvice& advice) {
  Document document = begin_report(kind, headline_of(forecast));
  const Snapshot& snapshot = baseline.snapshot();
  add_picture(document, snapshot, capacity::Plan());
  std::vector<Json> uses;
  for (const Subnet& subnet : snapshot.subnets) {
    const int available = baseline.addresses().available(static_cast<network::SubnetIndex>(uses.size()));
    uses.emplace_back(subnet_json({subnet.name, subnet.zone, available, available})).erase("morePods");
  }
  add_gauges(document, snapshot, std::move(uses));
  document.list("verdicts", forecast.verdicts, located_verdict);
  document.list("shortfalls", forecast.shortfalls, [](const simulate::Shortfall& each) {
    return Json(each.scenario + ": " + sentence_of(each));
  });
  document.list("upgrades", forecast.upgrades, [&](const simulate::UpgradeOutline& outline) {
    std::string text = procedure_phrase(*outline.procedure) + ".";
    for (const Span& sentence : sentences_of(outline, baseline)) text += " " + sentence.text;
    return Json{
        {"group", outline.procedure->group.name}, {"finishes", name_of(outline.finishes)}, {"text", text}};
  });
  document.list("remedies", advice.remedies, [](const advise::UpgradeRemedy& remedy) {
    return Json{{"workload", remedy.workload}, {"text", sentence_of(remedy)}};
  });
  return framed(std::move(document), input);
}

}  // namespace kubestow::report
