#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "manifest/loader.h"
#include "manifest/object_type.h"
#include "manifest/pods.h"
#include "manifest/workload_kinds.h"

namespace kubestow::manifest {

// Gives each object to the reader of its kind. A later one replaces an earlier one of the same name.
class SnapshotBuilder {
 public:
  SnapshotBuilder(std::string default_namespace, Loader::Purpose purpose, WorkloadKinds kinds)
      : default_namespace_(std::move(default_namespace)), purpose_(purpose), kinds_(std::move(kinds)) {}

  void add_document(Value document);
  Snapshot finish();

  [[nodiscard]] const WorkloadKinds& kinds() const { return kinds_; }
  Warnings& warnings() { return snapshot_.warnings; }

 private:
  void add_list_items(Value list, ObjectType type);
  Metadata read_metadata(Value object);
  template <typename T>
  void put(std::vector<T>& list, std::string key, T object);
  void add_object(Value object, const ObjectType& type);
  void read_object(Value object, const ObjectType& type);
  void add_pod(Value object);
  void add_cluster_object(Value object, std::string_view kind);
  void add_storage_object(Value object, std::string_view kind);
  void add_own_object(Value object, std::string_view kind);
  void add_snapshot_header(Value object);
  void add_subnet(Subnet subnet);
  void add_described_subnets(Value document);
  void add_network_object(Value object, std::string_view kind);
  void add_unknown_resource(Value object, const ObjectType& type);

  std::string default_namespace_;
  Loader::Purpose purpose_;
  Snapshot snapshot_;
  WorkloadKinds kinds_;
  PodReader pod_reader_;
  absl::flat_hash_map<std::string, std::size_t> positions_;
  absl::flat_hash_map<std::string, SortedMap<int>> volume_limits_;
  absl::flat_hash_set<std::string> skipped_kinds_;
  std::uint32_t objects_read_ = 0;
};

}  // namespace kubestow::manifest
