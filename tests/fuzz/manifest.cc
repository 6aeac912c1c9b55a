#include "fuzz/targets.h"
#include "manifest/loader.h"
#include "manifest/workload_kinds.h"
#include "workload/prepare.h"

namespace kubestow::fuzz {
namespace {

// A million pods are within the limits, and would only slow the search.
bool makes_few_pods(const Snapshot& snapshot) {
  constexpr int kMost = 200;
  return std::ranges::all_of(
             snapshot.hpas,
             [](const Hpa& each) { return each.max_replicas <= kMost && each.min_replicas <= kMost; }) &&
         std::ranges::all_of(snapshot.workloads, [](const Workload& workload) {
           return std::ranges::all_of(workload.sets, [](const PodSet& set) { return set.wanted() <= kMost; });
         });
}

}  // namespace

void manifest(const std::string& bytes) {
  static const manifest::WorkloadKinds kBuiltIn;
  for (const auto purpose : {manifest::Loader::Purpose::answers, manifest::Loader::Purpose::review}) {
    try {
      manifest::Loader loader("default", purpose, kBuiltIn);
      loader.load_text(bytes, "in.yaml");
      Snapshot written = loader.finish();
      if (!makes_few_pods(written)) return;
      for (const auto& pod : workload::prepare(std::move(written)).pods)
        require(pod->labels && pod->spec, "a pod has labels and a spec");
    } catch (const InputError&) {
      continue;
    }
  }
}

}  // namespace kubestow::fuzz
