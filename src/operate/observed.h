#pragma once

#include <memory>
#include <string>

#include "kube/api_kinds.h"
#include "manifest/loader.h"
#include "manifest/pods.h"
#include "manifest/trimmer.h"

namespace kubestow::operate {

// One version of an API object, in the form in which the InformerCache stores it.
struct Observed {
  std::string key;  // namespace/name, or the name alone for a cluster-scoped object
  std::string uid;
  std::string version;  // the resourceVersion
  std::string fault;    // why the object cannot be read; empty if it can

  // A pod is stored decoded, and must not be changed. If it cannot be read, this is a placeholder with little
  // more than its name and node. The pointer is null for other kinds.
  std::shared_ptr<Pod> pod;
  std::string failure_message;  // the message of the pod's PodScheduled condition

  // An object of any other kind is stored as JSON, trimmed to the fields that kubestow reads. The text is
  // empty if there is a fault.
  std::string text;
  Labels labels;
  std::shared_ptr<const Selector> selector;  // of a ReplicaSet, StatefulSet or ReplicationController
};

using ObservedPtr = std::shared_ptr<const Observed>;

// Returns namespace/name, or the name alone for a cluster-scoped object.
std::string key_of(manifest::Value object);

// Decodes the objects of a list or a watch into Observed values, and shares equal specs between pods. The
// class is not thread-safe.
class Observer {
 public:
  Observer(const manifest::Trimmer& trimmer, const manifest::WorkloadKinds& custom_kinds)
      : trimmer_(trimmer), custom_kinds_(custom_kinds) {}

  // Never returns null: an object whose content cannot be read gets a `fault`.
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
