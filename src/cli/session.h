#pragma once

#include <string>
#include <vector>

#include "cli/options.h"
#include "kube/cluster_copy.h"
#include "manifest/loader.h"
#include "report/page.h"

// What every command does with its input and output.
namespace kubestow::cli {

void copy_cluster(kube::ClusterCopy& copy, const manifest::WorkloadKinds& custom_kinds,
                  const Options& options, const std::function<void(double)>& on_progress);
Snapshot read_input(manifest::Loader& loader, const Options& options);
Snapshot load(const Options& options);

std::vector<std::string> all_warnings(const Warnings& of_result, const Snapshot& snapshot);
report::PageStyle page_style(const Options& options);
void print(const std::string& result, const std::vector<std::string>& warnings, const Options& options);

inline ExitStatus good_news_if(bool all_is_well) {
  return all_is_well ? ExitStatus::good_news : ExitStatus::bad_news;
}

}  // namespace kubestow::cli
