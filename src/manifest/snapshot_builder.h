#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "manifest/loader.h"
#include "manifest/object_type.h"
#include "manifest/pods.h"
#include "manifest/workload_kinds.h"

namespace kubestow::manifest {

// The part of the Loader that passes each parsed object to the reader of its kind, and collects the results
// in a Snapshot. A later object replaces an earlier one of the same kind, namespace and name.
class SnapshotBuilder {
 public:
  SnapshotBuilder(std::string default_namespace, Loader::Purpose purpose, WorkloadKinds kinds)
      : default_namespace_(std::move(default_namespace)), purpose_(purpose), kinds_(std::move(kinds)) {}

  // Adds an object, a List, an array of objects, or the output of `aws ec2 describe-subnets`. An empty
  // document is skipped. Throws InputError.
  void add_document(Value document);
  // Sorts the nodes and node groups by name, links the objects that refer to each other, and moves the
  // snapshot out. The builder must not be used afterwards.
  Snapshot finish();

  // Marks the start of a file or folder that the user has named. Its objects may replace those of earlier
  // ones.
  void begin_input() { ++input_number_; }

  [[nodiscard]] const WorkloadKinds& kinds() const { return kinds_; }
  Warnings& warnings() { return snapshot_.warnings; }

 private:
  // An object's index in its list, and where it was last given. A stored object has the input number 0.
  struct Position {
    std::size_t index;
    std::uint32_t input_number;
    Source source;
  };

  void add_list_items(Value list, ObjectType type);
  Metadata read_metadata(Value object);
  // Appends the object to `list`, or replaces the earlier object with this key and keeps its server state.
  template <typename T>
  void put(std::vector<T>& list, std::string&& key, T object);
  void add_object(Value object, const ObjectType& type);
  // Calls read_object(), and records the object's faults and the finding codes that its annotations silence.
  void review_object(Value object, const ObjectType& type);
  // Reads an invalid object once more, past its first fault, and records all its faults.
  void record_faults(Value object, const ObjectType& type);
  void read_object(Value object, const ObjectType& type);
  // Updates Snapshot::overlays for the object that has just been read, and warns if it has replaced another
  // manifest of the same input.
  void note_overlay(Value object, const ObjectType& type);
  // Adds an object of Karpenter, KEDA or Cluster Autoscaler. Returns false if the object is of another kind.
  bool add_autoscaler_object(Value object, const ObjectType& type);
  void add_pod(Value object);
  void add_cluster_object(Value object, std::string_view kind);
  void add_storage_object(Value object, std::string_view kind);
  // Adds an object of the kubestow.dev API group.
  void add_own_object(Value object, std::string_view kind);
  void add_snapshot_header(Value object);
  void add_subnet(Subnet subnet);
  void add_described_subnets(Value document);
  void add_event(Value object);
  void add_dry_run(Value object);
  // Records the owner of a custom resource that no WorkloadKind describes, so that chains of ownership can be
  // followed through it. Warns if the resource has no owner and seems to create pods.
  void add_unknown_resource(Value object, const ObjectType& type);

  std::string default_namespace_;
  Loader::Purpose purpose_;
  Snapshot snapshot_;
  WorkloadKinds kinds_;
  PodReader pod_reader_;
  absl::flat_hash_map<std::string, Position> positions_;   // by key
  absl::flat_hash_map<std::string, CsiNode> csi_nodes_;    // by node name
  absl::flat_hash_map<std::string, Cidr> overlay_blocks_;  // likewise
  absl::flat_hash_set<std::string> skipped_kinds_;         // "group/Kind" of each unknown custom resource
  std::uint32_t objects_read_ = 0;
  bool has_dumped_nodes_ = false;  // whether some Node so far came from an API server
  std::uint32_t input_number_ = 0;
  // The remaining members describe the object that is being read.
  Source source_;
  std::optional<Source> replaced_;  // the manifest of the same input that it replaces
  bool is_stored_ = false;
  bool is_given_again_ = false;
};

}  // namespace kubestow::manifest
