#include "report/fixes.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "manifest/origins.h"
#include "manifest/yaml_writer.h"
#include "report/chart_values.h"
#include "report/excerpt.h"
#include "report/json_document.h"
#include "report/sentences.h"

namespace kubestow::report {
namespace {

void write_diff(Page& page, const std::string& file, const manifest::Rewrite& rewritten) {
  if (rewritten.hunks.empty()) return;
  page.line({});
  // patch(1) ends a file name at its first space, unless the name is quoted as a C string.
  const std::string escaped = absl::Utf8SafeCEscape(file);
  const std::string name = escaped == file && !absl::StrContains(file, ' ') ? file : '"' + escaped + '"';
  page.line({{"--- " + name, Tone::strong}});
  page.line({{"+++ " + name, Tone::strong}});
  // In a unified diff, an empty range has the number of the line before it.
  const auto range = [](std::size_t line, std::size_t count) {
    return fmt::format("{},{}", count == 0 ? line - 1 : line, count);
  };
  const auto shown = [](std::string_view line) { return without_secrets(line.substr(0, line.find('\r'))); };
  for (const manifest::Hunk& hunk : rewritten.hunks) {
    page.line({{fmt::format("@@ -{} +{} @@", range(hunk.old_line, hunk.removed.size()),
                            range(hunk.new_line, hunk.added.size())),
                Tone::cyan}});
    for (const std::string& line : hunk.removed) page.line({{"-" + shown(line), Tone::bad}});
    for (const std::string& line : hunk.added) page.line({{"+" + shown(line), Tone::good}});
  }
}

std::string shell_word(const std::string& text) {
  const bool plain = !text.empty() && absl::c_all_of(text, [](char letter) {
    return absl::ascii_isalnum(static_cast<unsigned char>(letter)) || letter == '.' || letter == '-';
  });
  return plain && text[0] != '-' ? text : "'" + absl::StrReplaceAll(printable(text), {{"'", "'\\''"}}) + "'";
}

std::string in_ascii(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace); }

// Returns the kustomize patch target of the fix. The target has a namespace only if the object states one, as
// kustomize would not find the object otherwise.
Json target_of(const advise::Fix& fix) {
  const std::string api_version = fix.after.value("apiVersion", "");
  const std::size_t slash = api_version.find('/');
  Json target = {{"group", slash == std::string::npos ? "" : api_version.substr(0, slash)},
                 {"version", api_version.substr(slash + 1)},
                 {"kind", fix.after["kind"]},
                 {"name", fix.after["metadata"]["name"]}};
  if (fix.after["metadata"].contains("namespace")) target["namespace"] = fix.after["metadata"]["namespace"];
  return target;
}

// Returns the `kubectl patch` flags for a JSON Patch. A merge patch is preferred, because it keeps the fields
// that the live object has and its file leaves out. It cannot address a list item, so a patch that does stays
// a JSON Patch.
std::string kubectl_patch_flags(const Json& patch) {
  Json merge = Json::object();
  for (const Json& operation : patch) {
    const std::string path = operation["path"];
    const auto is_index = [](const std::string& step) {
      return step == "-" || (!step.empty() && absl::c_all_of(step, absl::ascii_isdigit));
    };
    const std::vector<std::string> steps = absl::StrSplit(path, '/');
    if (absl::c_any_of(steps, is_index)) return "--type json -p " + shell_word(in_ascii(patch));
    merge[Json::json_pointer(path)] = operation.value("value", Json());
  }
  return "--type merge -p " + shell_word(in_ascii(merge));
}

// An edit of a rendered file would be lost at the next rendering, so the fix is given for its sources.
void write_for_sources(Page& page, const advise::Fix& fix, const manifest::Origins::Origin& origin) {
  const ChartValues values = chart_values_of(fix);
  if (origin.is_chart_template && !values.fields.empty()) {
    page.line({{"  Set these in the values that " + origin.path +
                    " reads. The chart may have other names for them:",
                Tone::faint}});
    const std::vector<std::string> lines =
        absl::StrSplit(manifest::yaml_after_key(values.fields, 2, {}), '\n', absl::SkipEmpty());
    for (const std::string& line : lines) page.line({{line}});
  }
  if (!values.is_complete)
    return page.line({{"  -o patch gives the whole change, as a patch for kustomize.", Tone::faint}});
  page.line({{origin.is_chart_template
                  ? "  Or patch the rendered object, with kustomize:"
                  : "  Change " + origin.path + ", or add this to the kustomization's patches:",
              Tone::faint}});
  page.line({{"    - target: " + manifest::flow_yaml(target_of(fix), {})}});
  page.line({{"      patch: |-"}});
  page.line({{"        " + in_ascii(fix.patch())}});
}

}  // namespace

std::string fixes_as_text(const advise::Fixes& fixes, const SourceTexts& texts, bool written,
                          PageStyle style) {
  Page page(style);
  const manifest::Origins origins(texts);
  std::set<std::string> edited_by_diff;
  if (fixes.fixes.empty())
    page.line({so_far({fixes.unfixed.empty() ? "Nothing needs fixing." : "No fix was found.",
                       fixes.unfixed.empty() ? Tone::good : Tone::bad})});
  for (const advise::Fix& fix : fixes.fixes) {
    page.line({{written && fix.blocker.empty() ? "Fixed " : "Fix for ", Tone::good},
               {fix.workload, Tone::strong},
               {fix.codes.empty() ? "" : fmt::format(" ({})", fmt::join(fix.codes, ", ")), Tone::faint}});
    std::vector<Line> rows = {
        {{"edit", Tone::faint},
         {fix.object == fix.workload ? fix.summary() : fix.object + ": " + fix.summary()}}};
    for (const std::string& tradeoff : fix.tradeoffs) rows.push_back({{"but", Tone::caution}, {tradeoff}});
    if (!fix.blocker.empty())
      rows.push_back(
          {{"by hand", Tone::bad}, {fix.source.cite(fix.blocker + "; -o patch gives the change")}});
    page.table(rows, 1);
    const manifest::Origins::Origin origin = origins.of(fix.source);
    const bool is_rendered = !origin.path.empty() && !fix.before.empty();
    if (is_rendered) write_for_sources(page, fix, origin);
    if (!is_rendered || !fix.source.file->starts_with('<')) edited_by_diff.insert(*fix.source.file);
  }
  page.section("Not fixed", fixes.unfixed, "finding", 2, [](const advise::Unfixed& each) {
    return Line{{each.finding.workload}, {std::string(each.finding.code), Tone::caution}, {each.reason}};
  });
  for (const std::string& file : edited_by_diff) write_diff(page, file, fixes.files.at(file));
  return std::move(page).text();
}

std::string fixes_as_json(const advise::Fixes& fixes, const SourceTexts& texts, bool written,
                          const InputSummary& input) {
  const manifest::Origins origins(texts);
  Document document("Fix");
  document.list("fixes", fixes.fixes, [&](const advise::Fix& fix) {
    return Json{{"workload", fix.workload},
                {"codes", fix.codes},
                {"summary", fix.summary()},
                {"patch", fix.patch()},
                {"target", target_of(fix)},
                {"tradeoffs", fix.tradeoffs},
                {"file", *fix.source.file},
                {"written", written && fix.blocker.empty()},
                {"refusal", or_null(fix.blocker)},
                {"template", or_null(origins.of(fix.source).path)},
                {"values", origins.of(fix.source).is_chart_template && !fix.before.empty()
                               ? chart_values_of(fix).fields
                               : Json()}};
  });
  document.list("unfixed", fixes.unfixed, [](const advise::Unfixed& each) {
    return Json{{"workload", each.finding.workload}, {"code", each.finding.code}, {"reason", each.reason}};
  });
  return std::move(document).finish(input);
}

std::string fixes_as_patches(const advise::Fixes& fixes) {
  const auto adds = [](const advise::Fix& fix) { return fix.before.empty(); };
  std::string text = absl::c_all_of(fixes.fixes, adds) ? "patches: []\n" : "patches:\n";
  for (const advise::Fix& fix : fixes.fixes) {
    if (adds(fix)) {
      text += fmt::format("# {}: add this object\n# {}\n", printable(fix.workload), in_ascii(fix.after));
      continue;
    }
    const Json target = target_of(fix);
    const std::vector<std::string> name = absl::StrSplit(fix.object, absl::MaxSplits('/', 2));
    const std::string group = target["group"];
    text += fmt::format("# {}\n# kubectl patch {} {} -n {} {}\n- target: {}\n  patch: |-\n    {}\n",
                        printable(fix.workload + ": " + fix.summary()),
                        shell_word(absl::AsciiStrToLower(name[0]) + (group.empty() ? "" : "." + group)),
                        shell_word(name[2]), shell_word(name[1]), kubectl_patch_flags(fix.patch()),
                        manifest::flow_yaml(target, {}), in_ascii(fix.patch()));
  }
  return text;
}

}  // namespace kubestow::report
