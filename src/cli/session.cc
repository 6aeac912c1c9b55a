#include "cli/session.h"

#include <fmt/format.h>

#include <span>

#include "cli/interrupt.h"
#include "cli/terminal.h"
#include "cli/what_if.h"
#include "manifest/files.h"
#include "manifest/object_type.h"
#include "manifest/workloads.h"
#include "model/interruption.h"
#include "report/sentences.h"
#include "workload/new_types.h"
#include "workload/prepare.h"

namespace kubestow::cli {

namespace {

// Asks the server about the built-in workloads of the files, each given as its name and its text. Returns the
// answers as a Snapshot document.
std::string dry_runs_for(const manifest::NamedTexts& files, const Options& options) {
  kube::ApiClient client(options.cluster.value());
  kube::DryRunner runner(client);
  kube::ClusterCopy answers(kube::ClusterCopy::Format::json);
  answers.ask_server(runner);
  for (const auto& [name, text] : files) {
    for (const Json& object : manifest::objects_as_json(text, name)) {
      if (!object.is_object()) continue;
      const std::string version = object.value("apiVersion", "");
      const std::string kind = object.value("kind", "");
      if (!manifest::is_built_in_workload(manifest::ObjectType(version, kind).group, kind)) continue;
      try {
        const Json stated = object.value("/metadata/namespace"_json_pointer, Json());
        const std::string ns = stated.is_string() ? stated.get<std::string>() : "";
        answers.add_dry_run(kind, ns.empty() ? options.ns : ns, object);
      } catch (const Json::exception&) {
        throw InputError(
            fmt::format("{}: a {} has a field of the wrong type, so the server cannot be asked", name, kind));
      }
    }
  }
  return answers.text();
}

}  // namespace

void copy_cluster(kube::ClusterCopy& copy, const manifest::WorkloadKinds& custom_kinds,
                  const Options& options, const std::function<void(double)>& on_progress) {
  kube::ApiClient client(options.cluster.value());
  if (client.access().route.insecure)
    write_diagnostic("warning: ", "the kubeconfig turns off the check of the server's certificate");
  const cloud::ProviderSettings& settings = options.run.provider;
  const std::unique_ptr<cloud::Provider> provider =
      settings.name.empty() ? nullptr : cloud::make_provider({settings, client});
  kube::DryRunner runner(client);
  if (options.run.ask_server) copy.ask_server(runner);
  copy.read(client, custom_kinds, options.ns, on_progress);
  if (!provider) return;
  const cloud::Inventory inventory = provider->describe();
  for (const Json& object : inventory.objects(copy.daemon_sets())) copy.add(object);
  for (const std::string& warning : inventory.warnings) copy.add_gap(warning);
}

std::vector<manifest::NamedTexts> read_all(const std::vector<std::string>& paths) {
  std::vector<manifest::NamedTexts> inputs;
  inputs.reserve(paths.size());
  for (const std::string& path : paths) inputs.push_back(manifest::read_files(path));
  return inputs;
}

Snapshot read_layers(manifest::Loader& loader, const std::vector<manifest::NamedTexts>& inputs,
                     std::string& cluster_text, const Options& options) {
  if (!options.patches.empty()) loader.keep_texts();
  if (options.cluster) {
    // The files are loaded twice. The first pass reports their errors early, and finds the WorkloadKinds that
    // say which custom resources to list. The second pass lays the files over the cluster's objects.
    for (const manifest::NamedTexts& files : inputs) loader.load_texts(files);
    loader.finish();
    if (cluster_text.empty()) {
      kube::ClusterCopy copy(kube::ClusterCopy::Format::json);
      copy_cluster(copy, loader.kinds(), options, [](double) {});
      cluster_text = copy.text();
    }
    loader.load_text(cluster_text, kube::kClusterSource);
  }
  for (const manifest::NamedTexts& files : inputs) {
    loader.load_texts(files);
    if (options.run.ask_server) loader.load_text(dry_runs_for(files, options), "<dry run>");
  }
  return finish_with_changes(loader, options);
}

Snapshot read_input(manifest::Loader& loader, const Options& options) {
  if (std::string cluster_text; options.cluster)
    return read_layers(loader, read_all(options.paths), cluster_text, options);
  if (!options.patches.empty()) loader.keep_texts();
  for (const std::string& path : options.paths) loader.load_path(path);
  return finish_with_changes(loader, options);
}

Snapshot load(const Options& options, report::SourceTexts* texts) {
  manifest::Loader loader(options.ns);
  const bool cites_lines = texts != nullptr && options.output == "html";
  if (cites_lines) loader.keep_texts();
  Snapshot snapshot = workload::prepare(read_input(loader, options), options.assumed);
  // An upgrade replaces the nodes one by one.
  if (options.command != Command::upgrade) workload::retire_old_nodes(snapshot);
  if (cites_lines) *texts = loader.texts();
  return snapshot;
}

std::vector<std::string> messages_of(const Warnings& of_result) {
  std::vector<std::string> warnings = of_result.messages();
  if (is_interrupted())
    warnings.insert(warnings.begin(), "interrupted: this is only what was known so far, and is incomplete");
  return warnings;
}

report::InputSummary summary_of(const Warnings& of_result, const Snapshot& snapshot) {
  std::vector<std::string> warnings = messages_of(of_result);
  warnings.insert(warnings.end(), snapshot.warnings.messages().begin(), snapshot.warnings.messages().end());
  return {std::move(warnings), snapshot.version, snapshot.version_source};
}

report::PageStyle page_style(const Options& options) { return {wants_colour(stdout), options.list_all}; }

bool passes(ExitStatus status, const report::InputSummary& summary, const Options& options) {
  return status == ExitStatus::good_news && !is_interrupted() &&
         (summary.warnings.empty() || !options.warnings_as_errors);
}

void print(const std::string& result, const report::InputSummary& summary, const Options& options) {
  const std::vector<std::string>& warnings = summary.warnings;
  const std::size_t shown = report::Page(page_style(options)).shown_of(warnings.size());
  for (const std::string& warning : std::span(warnings).first(shown)) write_diagnostic("warning: ", warning);
  if (shown < warnings.size())
    write_diagnostic("warning: ", fmt::format("and {} more (--full lists them)", warnings.size() - shown));
  write_output(result);
  if (options.output == "text" && summary.version_source != VersionSource::assumed) {
    report::Page page(page_style(options));
    page.line({{report::version_sentence(summary), report::Tone::faint}});
    write_output(std::move(page).text());
  }
  if (is_interrupted() && options.output == "text") write_output("Interrupted: this answer is incomplete.\n");
  end_if_interrupted();
  if (options.warnings_as_errors && !warnings.empty())
    throw InputError(
        fmt::format("--warnings-as-errors: there {}",
                    warnings.size() == 1 ? "is 1 warning" : "are " + counted(warnings.size(), "warning")));
}

}  // namespace kubestow::cli
