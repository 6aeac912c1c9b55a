#include "report/page_json.h"

#include <array>

#include "report/json_rows.h"
#include "report/trace_text.h"

namespace kubestow::report {
namespace {

Json located_step(const simulate::TraceStep& step) {
  Json json = {{"action", name_of(step.action)}, {"text", printable(step.text)}, {"node", step.node},
               {"pending", step.after.pending},  {"pods", Json::array()},        {"nodes", Json::array()}};
  for (const auto& [node, now] : step.changes)
    json["pods"].push_back(Json::array({node, now.replicas, now.updated}));
  for (const auto& [node, change] : step.node_changes) {
    Json allocatable = Json::object();
    for (const auto& [resource, quantity] : change.allocatable)
      allocatable[resource] = scheduler_amount(resource, quantity);
    json["nodes"].push_back(Json::array({node, change.zone, change.state, std::move(allocatable)}));
  }
  return json;
}

// Sorts a page's blocks into sections and their entries.
class PageConverter {
 public:
  explicit PageConverter(const Page& page) {
    begin_section("");
    for (const Block& block : page.blocks()) add(block);
    std::erase_if(sections_, [](const Section& each) {
      return each.blocks.empty() && each.entries.empty() && !each.is_heading;
    });
  }

  void write(Document& document, const SourceTexts& texts) const {
    document.field("headline", headline_);
    document.list("sections", sections_, [](const Section& section) {
      return Json{{"title", section.title}, {"blocks", section.blocks}, {"entries", section.entries}};
    });
    std::vector<Json> cited;
    cited.reserve(sources_.size());
    Excerpts excerpts(texts);
    for (const auto& [source, in_text] : sources_) {
      std::map<std::uint32_t, std::string> lines = excerpts.lines_around(source);
      if (!in_text.empty()) lines[source.line] = in_text;
      for (auto& [number, line] : lines) line = printable(line);
      const bool is_on_disk = !source.file->starts_with('<');
      cited.push_back({{"file", printable(*source.file)},
                       {"uri", is_on_disk ? Json(uri_of(*source.file)) : Json()},
                       {"line", source.line},
                       {"lines", lines}});
    }
    document.list("excerpts", cited, [](const Json& each) { return each; });
  }

 private:
  struct Section {
    std::string title;
    bool is_heading = false;  // whether the terminal shows the title, even with nothing under it
    std::vector<Json> blocks;
    std::vector<Json> entries;
  };

  Section& begin_section(const std::string& title) {
    return sections_.emplace_back(Section{printable(title)});
  }

  void add(const Block& block) {
    switch (block.kind) {
      case Block::Kind::headline:
        headline_ = line_json(block.rows[0]);
        break;
      case Block::Kind::heading:
      case Block::Kind::topic:
        begin_section(block.title).is_heading = block.kind == Block::Kind::heading;
        break;
      case Block::Kind::entry:
        sections_.back().entries.push_back(entry_json(block));
        break;
      case Block::Kind::line:
        if (!block.rows[0].empty()) append({{"line", line_json(block.rows[0])}});
        break;
      case Block::Kind::excerpt:
        if (const Span& shown = block.rows[0][0]; shown.source.file) {
          const std::size_t number = number_of(shown.source);
          sources_[number].second = shown.text;
          append({{"excerpt", number}});
        }
        break;
      case Block::Kind::table:
        append({{"rows", rows_json(block.rows)},
                {"columns", block.columns},
                {"summary", printable(block.title)}});
    }
  }

  void append(Json block) {
    Section& section = sections_.back();
    if (section.entries.empty()) return section.blocks.push_back(std::move(block));
    section.entries.back()["blocks"].push_back(std::move(block));
  }

  Json entry_json(const Block& block) {
    Json json = {{"facets", Json::object()}, {"blocks", Json::array()}};
    for (const Facet& facet : block.facets) json["facets"][facet.name] = facet.value;
    if (block.verdict == nullptr || block.verdict->trace.empty()) return json;
    const simulate::Verdict& verdict = *block.verdict;
    Json steps = Json::array();
    for (const simulate::TraceStep& step : verdict.trace) steps.push_back(located_step(step));
    json["trace"] = {{"workload", verdict.workload},
                     {"scenario", verdict.scenario},
                     {"property", name_of(verdict.property)},
                     {"holds", name_of(verdict.holds)},
                     {"steps", std::move(steps)},
                     {"reasons", rows_json(reason_rows(verdict))}};
    return json;
  }

  Json rows_json(const std::vector<Line>& rows) {
    Json json = Json::array();
    for (const Line& row : rows) json.push_back(line_json(row));
    return json;
  }

  Json line_json(const Line& line) {
    static constexpr std::array kClasses = {"",        "strong", "faint",   "good", "bad",
                                            "caution", "cyan",   "magenta", "blue", "header"};
    Json json = Json::array();
    for (const Span& span : line) {
      Json& made = json.emplace_back(Json{{"text", printable(span.text)}});
      if (span.tone != Tone::plain) made["tone"] = kClasses.at(static_cast<std::size_t>(span.tone));
      if (span.source.file) made["excerpt"] = number_of(span.source);
      if (span.gauge && span.gauge->whole > 0)
        made["gauge"] = Json::array({span.gauge->used, span.gauge->planned, span.gauge->whole});
    }
    return json;
  }

  // Returns the index of the source's excerpt.
  std::size_t number_of(const Source& source) {
    const auto [number, is_new] = numbers_.try_emplace({*source.file, source.line}, sources_.size());
    if (is_new) sources_.emplace_back(source, "");
    return number->second;
  }

  Json headline_ = Json::array();
  std::vector<Section> sections_;
  std::vector<std::pair<Source, std::string>>
      sources_;  // each with its line as the terminal shows it, if it does
  std::map<std::pair<std::string, std::uint32_t>, std::size_t> numbers_;
};

}  // namespace

void add_page(Document& document, const Page& page, const SourceTexts& texts) {
  PageConverter(page).write(document, texts);
}

}  // namespace kubestow::report
