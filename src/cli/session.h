#pragma once

#include <string>
#include <vector>

#include "cli/options.h"
#include "kube/cluster_copy.h"
#include "manifest/loader.h"
#include "report/excerpt.h"
#include "report/input_summary.h"
#include "report/page.h"

// The input and output steps that the commands share.
namespace kubestow::cli {

// Reads the cluster of `options.cluster`, which must be set, into `copy`. If a cloud provider is named, its
// node groups and subnets are added. Throws kube::RemoteError.
void copy_cluster(kube::ClusterCopy& copy, const manifest::WorkloadKinds& custom_kinds,
                  const Options& options, const std::function<void(double)>& on_progress);
// Loads the cluster, if one is to be read, and then the -f files over it. Returns the objects as written.
Snapshot read_input(manifest::Loader& loader, const Options& options);
// Reads the files of each path.
std::vector<manifest::NamedTexts> read_all(const std::vector<std::string>& paths);
// Works as read_input(), with `inputs` in place of the -f files. The cluster is read only if `cluster_text`
// is empty, and is then left there, so that a second call sees the same one.
Snapshot read_layers(manifest::Loader& loader, const std::vector<manifest::NamedTexts>& inputs,
                     std::string& cluster_text, const Options& options);
// Reads the input and runs workload::prepare() on it, so that the snapshot is ready for scheduling. For
// `-o html`, the text of each file is left in `texts`.
Snapshot load(const Options& options, report::SourceTexts* texts = nullptr);

// Returns the warnings of a command's result. If the command was interrupted, the first one says so.
std::vector<std::string> messages_of(const Warnings& of_result);
// Returns the warnings of a command's result, followed by those of its input, and the input's version.
report::InputSummary summary_of(const Warnings& of_result, const Snapshot& snapshot);
report::PageStyle page_style(const Options& options);
// Whether a command whose result has this status exits with 0, which Ctrl-C or --warnings-as-errors may
// prevent.
bool passes(ExitStatus status, const report::InputSummary& summary, const Options& options);
// Writes the warnings to standard error and the result to standard output. A long list of warnings is
// shortened unless --full is given. With --warnings-as-errors, a warning then throws InputError. After an
// interruption, it ends the process.
void print(const std::string& result, const report::InputSummary& summary, const Options& options);

inline ExitStatus good_news_if(bool all_is_well) {
  return all_is_well ? ExitStatus::good_news : ExitStatus::bad_news;
}

}  // namespace kubestow::cli
