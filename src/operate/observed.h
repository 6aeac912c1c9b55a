#pragma once

#include <memory>
#include <string>

#include "kube/api_kinds.h"
#include "manifest/loader.h"
#include "manifest/pods.h"
#include "manifest/trimmer.h"

namespace kubestow::operate {

// One version of an object in the API server.
struct Observed {
  std::string key;  // namespace/name, or the name alone
  std::string uid;
  std::string version;
  std::string fault;  // why it cannot be read

  // A pod is kept as the model has it, and never changed. One that cannot be read has little but its node.
  std::shared_ptr<Pod> pod;
  std::string failure_message;  // of its PodScheduled condition

  std::string text;  // any other object, trimmed, in JSON; empty with a fault
  Labels labels;
  std::shared_ptr<const Selector> selector;  // a controller's
};

using ObservedPtr = std::shared_ptr<const Observed>;

std::string key_of(manifest::Value object);

// For one thread.
class Observer {
 public:
  Observer(const manifest::Trimmer& trimmer, const manifest::WorkloadKinds& custom_kinds)
      : trimmer_(trimmer), custom_kinds_(custom_kinds) {}

  ObservedPtr observe(manifest::Value object, const kube::ApiKind& kind);

 private:
  void read_pod(manifest::Value object, Observed& observed);
  void read_other(manifest::Value object, const kube::ApiKind& kind, Observed& observed) const;

  const manifest::Trimmer& trimmer_;
  const manifest::WorkloadKinds& custom_kinds_;
  manifest::PodReader pod_reader_;
  Interner<PodSpec> admitted_specs_;
  std::size_t pods_read_ = 0;
};

}  // namespace kubestow::operate
