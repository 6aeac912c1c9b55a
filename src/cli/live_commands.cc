#include "cli/live_commands.h"

#include "cli/session.h"
#include "cli/terminal.h"
#include "manifest/files.h"
#include "operate/controller.h"

namespace kubestow::cli {
namespace {

// Reads the -f files of `snapshot` and `run`, which may add configuration but no pods, nodes, workloads or
// budgets.
operate::SuppliedFiles read_supplied_files(const Options& options) {
  manifest::Loader loader("default", manifest::Loader::Purpose::review);
  for (const std::string& path : options.paths) loader.load_path(path);
  const Snapshot given = loader.finish();
  if (!given.pods.empty() || !given.nodes.empty() || !given.workloads.empty() || !given.budgets.empty())
    throw InputError("here -f takes no pods, nodes, workloads or budgets, since those come from the cluster");
  for (const std::string& warning : given.warnings.messages()) write_diagnostic("warning: ", warning);
  return {loader.texts(), loader.kinds()};
}

}  // namespace

ExitStatus run_snapshot(const Options& options) {
  const operate::SuppliedFiles files = read_supplied_files(options);
  ProgressBar progress(1);
  progress.begin_stage("reading");
  kube::ClusterCopy copy(options.output == "yaml" ? kube::ClusterCopy::Format::yaml
                                                  : kube::ClusterCopy::Format::json);
  // The snapshot includes the supplied WorkloadKinds, so that it can be read without those files.
  for (const auto& [file, text] : files.texts) {
    for (const Json& object : manifest::objects_as_json(text, file)) {
      const std::string kind = object.is_object() ? object.value("kind", "") : "";
      if (object.empty() || kind == "List") continue;
      if (kind != "WorkloadKind")
        throw InputError(
            file + ": a snapshot takes only WorkloadKinds from files; give the rest to the other commands");
      copy.add({{"apiVersion", object["apiVersion"]}, {"kind", kind}, {"spec", object["spec"]}});
    }
  }
  copy_cluster(copy, files.custom_kinds, options, [&](double done) { progress.report(done); });
  if (options.run.kubernetes_version) copy.set_version(options.run.kubernetes_version->text());
  progress.clear();
  for (const std::string& gap : copy.gaps()) write_diagnostic("warning: ", gap);
  write_output(copy.text());
  return ExitStatus::good_news;
}

ExitStatus run_live(const Options& options) {
  operate::run_controller(options.run, options.cluster.value(), read_supplied_files(options));
  return ExitStatus::good_news;
}

}  // namespace kubestow::cli
