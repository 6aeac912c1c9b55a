#pragma once

#include <array>

#include "manifest/value.h"
#include "model/workload.h"

// What well-known operators do that a WorkloadKind cannot describe. Each function gets the workload as its
// description in data/workload-kinds.yaml gives it, or without sets if it has none. The fields that a
// function reads must be listed in data/kept-fields.yaml.
namespace kubestow::manifest {

void amend_rollout(Value object, Workload& workload, Warnings& warnings);
void amend_fleet(Value object, Workload& workload, Warnings& warnings);
void amend_elasticsearch(Value object, Workload& workload, Warnings& warnings);
void amend_monitoring(Value object, Workload& workload, Warnings& warnings);
void amend_postgres_cluster(Value object, Workload& workload, Warnings& warnings);
void amend_kafka(Value object, Workload& workload, Warnings& warnings);
void amend_kafka_pool(Value object, Workload& workload, Warnings& warnings);
void amend_kafka_client(Value object, Workload& workload, Warnings& warnings);

// A kind of custom resource, with the function that completes its workloads.
struct OperatorRules {
  const char* group;
  const char* kind;
  void (*amend)(Value, Workload&, Warnings&);
};

inline constexpr std::array<OperatorRules, 12> kOperatorRules = {{
    {"argoproj.io", "Rollout", amend_rollout},
    {"agones.dev", "Fleet", amend_fleet},
    {"elasticsearch.k8s.elastic.co", "Elasticsearch", amend_elasticsearch},
    {"monitoring.coreos.com", "Prometheus", amend_monitoring},
    {"monitoring.coreos.com", "Alertmanager", amend_monitoring},
    {"monitoring.coreos.com", "ThanosRuler", amend_monitoring},
    {"postgresql.cnpg.io", "Cluster", amend_postgres_cluster},
    {"kafka.strimzi.io", "Kafka", amend_kafka},
    {"kafka.strimzi.io", "KafkaNodePool", amend_kafka_pool},
    {"kafka.strimzi.io", "KafkaConnect", amend_kafka_client},
    {"kafka.strimzi.io", "KafkaMirrorMaker2", amend_kafka_client},
    {"kafka.strimzi.io", "KafkaBridge", amend_kafka_client},
}};

// Returns a set of numbered pods that an operator keeps itself, and restarts one at a time.
inline PodSet operator_kept_set(std::string name, Value replicas, int default_replicas) {
  return {.controller = Controller::stateful_set,
          .name = std::move(name),
          .replicas = replicas.replica_count(),
          .default_replicas = default_replicas,
          .ordered = false,
          .kept_by_operator = true,
          .replicas_line = replicas.line()};
}

}  // namespace kubestow::manifest
