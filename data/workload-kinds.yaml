# How well-known custom resources turn into pods. docs/custom-resources.md describes the fields.
# src/manifest/operators/ has what these fields cannot express.
apiVersion: kubestow.dev/v1
kind: WorkloadKind
metadata: {name: kibana}
spec:
  group: kibana.k8s.elastic.co
  kind: Kibana
  replicas: spec.count
  defaultReplicas: 0
  template: spec.podTemplate
  podName: "{metadata.name}-kb"
  revisionLabel: pod-template-hash
  selectorLabels:
    common.k8s.elastic.co/type: kibana
    kibana.k8s.elastic.co/name: "{metadata.name}"
  labels: {kibana.k8s.elastic.co/version: "{spec.version}"}
  container: {name: kibana, resources: spec.resources}
  additions:
    - spec: {containers: [{name: kibana, resources: {limits: {memory: 2Gi}}}]}
---
apiVersion: kubestow.dev/v1
kind: WorkloadKind
metadata: {name: apm-server}
spec:
  group: apm.k8s.elastic.co
  kind: ApmServer
  replicas: spec.count
  defaultReplicas: 0
  template: spec.podTemplate
  podName: "{metadata.name}-apm-server"
  revisionLabel: pod-template-hash
  selectorLabels:
    common.k8s.elastic.co/type: apm-server
    apm.k8s.elastic.co/name: "{metadata.name}"
  labels: {apm.k8s.elastic.co/version: "{spec.version}"}
  container: {name: apm-server, resources: spec.resources}
  additions:
    - spec: {containers: [{name: apm-server, resources: {limits: {memory: 512Mi}}}]}
---
apiVersion: kubestow.dev/v1
kind: WorkloadKind
metadata: {name: elasticsearch}
spec:
  group: elasticsearch.k8s.elastic.co
  kind: Elasticsearch
  behavesAs: StatefulSet
  parallel: true
  forEach: spec.nodeSets
  replicas: item.count
  defaultReplicas: 0
  template: item.podTemplate
  podName: "{metadata.name}-es-{item.name}"
  revisionLabel: controller-revision-hash
  selectorLabels:
    common.k8s.elastic.co/type: elasticsearch
    elasticsearch.k8s.elastic.co/cluster-name: "{metadata.name}"
    elasticsearch.k8s.elastic.co/statefulset-name: "{metadata.name}-es-{item.name}"
  labels: {elasticsearch.k8s.elastic.co/version: "{spec.version}"}
  roles:
    path: item.config.node.roles
    labels:
      elasticsearch.k8s.elastic.co/node-master: [master]
      elasticsearch.k8s.elastic.co/node-data: [data]
      elasticsearch.k8s.elastic.co/node-data_content: [data_content]
      elasticsearch.k8s.elastic.co/node-data_hot: [data_hot]
      elasticsearch.k8s.elastic.co/node-data_warm: [data_warm]
      elasticsearch.k8s.elastic.co/node-data_cold: [data_cold]
      elasticsearch.k8s.elastic.co/node-data_frozen: [data_frozen]
      elasticsearch.k8s.elastic.co/node-ingest: [ingest]
      elasticsearch.k8s.elastic.co/node-ml: [ml]
      elasticsearch.k8s.elastic.co/node-transform: [transform]
      elasticsearch.k8s.elastic.co/node-remote_cluster_client: [remote_cluster_client]
  container: {name: elasticsearch, resources: item.resources}
  claims:
    path: item.volumeClaimTemplates
    name: elasticsearch-data
    default:
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  additions:
    - spec:
        containers: [{name: elasticsearch, resources: {limits: {memory: 2Gi}}}]
        initContainers: [{name: elastic-internal-init-filesystem, resources: {limits: {cpu: 100m, memory: 50Mi}}}]
    - unless: item.podTemplate.spec.affinity
      spec:
        affinity:
          podAntiAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
              - weight: 100
                podAffinityTerm:
                  topologyKey: kubernetes.io/hostname
                  labelSelector:
                    matchLabels: {elasticsearch.k8s.elastic.co/cluster-name: "{metadata.name}"}
---
apiVersion: kubestow.dev/v1
kind: WorkloadKind
metadata: {name: argo-rollout}
spec:
  group: argoproj.io
  kind: Rollout
  replicas: spec.replicas
  template: spec.template
  selector: spec.selector
  rollingUpdate: spec.strategy.canary
  revisionLabel: rollouts-pod-template-hash
---
apiVersion: kubestow.dev/v1
kind: WorkloadKind
metadata: {name: prometheus}
spec:
  group: monitoring.coreos.com
  kind: Prometheus
  behavesAs: StatefulSet
  parallel: true
  replicas: spec.replicas
  shards: spec.shards
  template: spec
  podMetadata: spec.podMetadata
  podName: "prometheus-{metadata.name}"
  revisionLabel: controller-revision-hash
  selectorLabels:
    app.kubernetes.io/managed-by: prometheus-operator
    app.kubernetes.io/name: prometheus
    app.kubernetes.io/instance: "{metadata.name}"
    operator.prometheus.io/name: "{metadata.name}"
    operator.prometheus.io/shard: "{shard}"
    prometheus: "{metadata.name}"
  container: {name: prometheus, resources: spec.resources}
  claims: {path: spec.storage.volumeClaimTemplate, name: "prometheus-{metadata.name}-db"}
  additions:
    - spec: {containers: [{name: config-reloader, resources: {limits: {cpu: 10m, memory: 50Mi}}}]}
---
apiVersion: kubestow.dev/v1
kind: WorkloadKind
metadata: {name: alertmanager}
spec:
  group: monitoring.coreos.com
  kind: Alertmanager
  behavesAs: StatefulSet
  parallel: true
  replicas: spec.replicas
  template: spec
  podMetadata: spec.podMetadata
  podName: "alertmanager-{metadata.name}"
  revisionLabel: controller-revision-hash
  selectorLabels:
    app.kubernetes.io/managed-by: prometheus-operator
    app.kubernetes.io/name: alertmanager
    app.kubernetes.io/instance: "{metadata.name}"
    alertmanager: "{metadata.name}"
  container: {name: alertmanager, resources: spec.resources}
  claims: {path: spec.storage.volumeClaimTemplate, name: "alertmanager-{metadata.name}-db"}
  additions:
    - spec: {containers: [{name: config-reloader, resources: {limits: {cpu: 10m, memory: 50Mi}}}]}
---
apiVersion: kubestow.dev/v1
kind: WorkloadKind
metadata: {name: thanos-ruler}
spec:
  group: monitoring.coreos.com
  kind: ThanosRuler
  behavesAs: StatefulSet
  parallel: true
  replicas: spec.replicas
  template: spec
  podMetadata: spec.podMetadata
  podName: "thanos-ruler-{metadata.name}"
  revisionLabel: controller-revision-hash
  selectorLabels:
    app.kubernetes.io/managed-by: prometheus-operator
    app.kubernetes.io/name: thanos-ruler
    app.kubernetes.io/instance: "{metadata.name}"
    thanos-ruler: "{metadata.name}"
  container: {name: thanos-ruler, resources: spec.resources}
  claims: {path: spec.storage.volumeClaimTemplate, name: "thanos-ruler-{metadata.name}-data"}
  additions:
    - spec: {containers: [{name: config-reloader, resources: {limits: {cpu: 10m, memory: 50Mi}}}]}
---
apiVersion: kubestow.dev/v1
kind: WorkloadKind
metadata: {name: agones-fleet}
spec:
  group: agones.dev
  kind: Fleet
  behavesAs: Pods
  replicas: spec.replicas
  defaultReplicas: 0
  template: spec.template.spec.template
  selectorLabels: {agones.dev/role: gameserver}
  additions:
    - spec: {containers: [{name: agones-gameserver-sidecar, resources: {requests: {cpu: 30m}}}]}
    - unless: spec.scheduling
      equals: Distributed
      spec:
        affinity:
          podAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
              - weight: 100
                podAffinityTerm:
                  topologyKey: kubernetes.io/hostname
                  labelSelector:
                    matchLabels: {agones.dev/role: gameserver}
---
apiVersion: kubestow.dev/v1
kind: WorkloadKind
metadata: {name: cloudnative-pg-pooler}
spec:
  group: postgresql.cnpg.io
  kind: Pooler
  replicas: spec.instances
  template: spec.template
  rollingUpdate: spec.deploymentStrategy.rollingUpdate
  revisionLabel: pod-template-hash
  selectorLabels: {cnpg.io/poolerName: "{metadata.name}"}
  labels: {cnpg.io/cluster: "{spec.cluster.name}", cnpg.io/podRole: pooler}
  container: {name: pgbouncer}
