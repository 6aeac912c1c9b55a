#include "cli/session.h"

#include <fmt/format.h>

#include <span>

#include "cli/terminal.h"
#include "workload/prepare.h"

namespace kubestow {

Snapshot read_input(Loader& loader, const Options& options) {
  for (const std::string& path : options.paths) loader.load_path(path);
  return loader.finish();
}

Snapshot load(const Options& options) {
  Loader loader(options.ns);
  return prepare(read_input(loader, options), options.assumed);
}

std::vector<std::string> all_warnings(const Warnings& of_result, const Snapshot& snapshot) {
  std::vector<std::string> warnings = of_result.messages();
  warnings.insert(warnings.end(), snapshot.warnings.messages().begin(), snapshot.warnings.messages().end());
  return warnings;
}

PageStyle page_style(const Options& options) { return {wants_colour(stdout), options.list_all}; }

void print(const std::string& result, const std::vector<std::string>& warnings, const Options& options) {
  const std::size_t shown = Page(page_style(options)).shown_of(warnings.size());
  for (const std::string& warning : std::span(warnings).first(shown)) write_diagnostic("warning: ", warning);
  if (shown < warnings.size())
    write_diagnostic("warning: ", fmt::format("and {} more (--full lists them)", warnings.size() - shown));
  write_output(result);
}

}  // namespace kubestow
