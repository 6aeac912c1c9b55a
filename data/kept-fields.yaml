# The fields that a snapshot keeps, by kind. All others are dropped, so that no secret can get into one.
# A key without a value keeps all that is below it, and {} only shows that the field is there. A rule for a list
# applies to each item. `$unknown` also keeps the names of fields that Kubernetes 1.34 does not have.
# `$matching: node` keeps the annotations that is_open_ended_node_annotation() accepts.
$labelling: &labelling
  labels:
  annotations:
    kubestow.dev/ignore:
    controller.kubernetes.io/pod-deletion-cost:
    cluster-autoscaler.kubernetes.io/daemonset-pod:
    cluster-autoscaler.kubernetes.io/enable-ds-eviction:
    cluster-autoscaler.kubernetes.io/pod-scale-up-delay:
    cluster-autoscaler.kubernetes.io/safe-to-evict:
    cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes:
    cluster-autoscaler.kubernetes.io/scale-down-disabled:
    karpenter.sh/do-not-disrupt:
    k8s.amazonaws.com/nicConfig:
    kubernetes.io/limit-ranger:
    vpaUpdates:
    scheduling.k8s.io/group-name:
    scheduler.alpha.kubernetes.io/node-selector:
    pv.kubernetes.io/bind-completed:
    volume.kubernetes.io/selected-node:
    volume.beta.kubernetes.io/storage-class:
    storageclass.kubernetes.io/is-default-class:
    storageclass.beta.kubernetes.io/is-default-class:
$metadata:
  <<: *labelling
  name:
  namespace:
  uid:
  creationTimestamp:
  deletionTimestamp:
  ownerReferences: {apiVersion, kind, name, controller}
$claim: &claim
  metadata: {<<: *labelling, name}
  spec: &claimSpec {accessModes, resources, storageClassName, volumeMode, volumeName, selector, volumeAttributesClassName}
$container: &container
  $unknown: container
  name:
  image:
  resources:
  restartPolicy:
  restartPolicyRules: {action}
  ports: {containerPort, protocol, hostPort, hostIP}
  # These two are kept for aws-node alone, and of `env` only the CNI's settings.
  env: {name, value, valueFrom: {}}
  envFrom: {}
$podFields: &podFields
  containers: *container
  initContainers: *container
  activeDeadlineSeconds:
  affinity:
  hostNetwork:
  nodeName:
  nodeSelector:
  os:
  overhead:
  preemptionPolicy:
  priority:
  priorityClassName:
  resourceClaims:
  schedulingGroup: {}
  workloadRef: {}
  resources:
  runtimeClassName:
  schedulerName:
  schedulingGates:
  tolerations:
  topologySpreadConstraints:
  volumes:
    name:
    persistentVolumeClaim: {claimName}
    ephemeral: {volumeClaimTemplate: *claim}
    emptyDir: {medium}
    hostPath: {}
    image: {reference}
    awsElasticBlockStore: {volumeID}
    gcePersistentDisk: {pdName, readOnly}
    azureDisk: {diskURI}
    cinder: {volumeID}
    iscsi: {iqn, readOnly}
    rbd: {monitors, pool, image, readOnly}
$template: &template
  metadata: *labelling
  spec: &podSpec {<<: *podFields, $unknown: pod}
$rollingUpdate: {maxSurge, maxUnavailable, partition}

Pod:
  metadata: {generation}
  spec: {<<: *podSpec, terminationGracePeriodSeconds}
  status:
    phase:
    podIP:
    startTime:
    nominatedNodeName:
    resourceClaimStatuses:
    resources: {requests}
    allocatedResources:
    conditions: {type, status, reason, message, lastTransitionTime}
    containerStatuses: &containerStatus {name, resources: {requests}, allocatedResources}
    initContainerStatuses: *containerStatus
Node:
  metadata: {annotations: {$matching: node}}
  spec: {taints, unschedulable, podCIDR, podCIDRs, providerID}
  status:
    allocatable:
    capacity:
    addresses:
    images:
    declaredFeatures:
    nodeInfo: {kubeletVersion}
    conditions: {type, status, reason, lastTransitionTime, lastHeartbeatTime}
Namespace: {}
Service: {spec: {selector}}
Event:
  reason:
  message:
  count:
  lastTimestamp:
  eventTime:
  series: {count, lastObservedTime}
  involvedObject: {kind, namespace, name, uid}

Deployment: &workload
  spec: &workloadSpec
    replicas:
    selector:
    template: *template
    strategy:
    updateStrategy:
    paused:
    ordinals:
    podManagementPolicy:
    volumeClaimTemplates: *claim
    parallelism:
    completions:
    manualSelector:
    suspend:
    backoffLimit:
    backoffLimitPerIndex:
    activeDeadlineSeconds:
    minReadySeconds:
    podFailurePolicy:
    podReplacementPolicy:
  status: {observedGeneration, succeeded, failed, updateRevision, conditions: {type, status, message}}
ReplicaSet: *workload
ReplicationController: *workload
StatefulSet: *workload
DaemonSet: *workload
Job: *workload
CronJob: {spec: {suspend, concurrencyPolicy, jobTemplate: {spec: *workloadSpec}}}

PodDisruptionBudget: {spec, status: {disruptionsAllowed, desiredHealthy, disruptedPods, conditions: {type, reason, message}}}
HorizontalPodAutoscaler: {spec: {scaleTargetRef, minReplicas, maxReplicas}}
ScaledObject:
  metadata: {annotations: {autoscaling.keda.sh/paused-replicas}}
  spec:
    scaleTargetRef: {kind, name}
    minReplicaCount:
    maxReplicaCount:
    advanced: {horizontalPodAutoscalerConfig: {name}}
ResourceQuota: {spec, status: {used}}
LimitRange: {spec}
PriorityClass: {value, globalDefault, preemptionPolicy}
RuntimeClass: {overhead, scheduling}
VerticalPodAutoscaler:
  spec: {targetRef, updatePolicy, resourcePolicy}
  status: {recommendation: {containerRecommendations: {containerName, target}}}
MutatingWebhookConfiguration: &webhooks
  webhooks:
    name:
    failurePolicy:
    rules:
    namespaceSelector:
    objectSelector:
    matchConditions: {name}
    clientConfig: {service: {namespace, name}}
ValidatingWebhookConfiguration: *webhooks

PersistentVolumeClaim: {<<: *claim, status: {phase}}
PersistentVolume:
  spec:
    accessModes:
    capacity:
    nodeAffinity:
    storageClassName:
    volumeAttributesClassName:
    volumeMode:
    claimRef: {namespace, name}
    csi: {driver, volumeHandle}
    awsElasticBlockStore: {volumeID}
    gcePersistentDisk: {pdName}
    azureDisk: {diskURI}
    cinder: {volumeID}
  status: {phase}
StorageClass: {provisioner, volumeBindingMode, allowedTopologies, parameters: {skuName, skuname}}
CSINode:
  metadata: {annotations: {storage.alpha.kubernetes.io/migrated-plugins}}
  spec: {drivers: {name, allocatable, topologyKeys}}
CSIDriver: {spec: {storageCapacity, attachRequired, preventPodSchedulingIfMissing}}
CSIStorageCapacity: {storageClassName, nodeTopology, capacity, maximumVolumeSize}
VolumeAttachment: {spec: {nodeName, source: {persistentVolumeName}}}

# The `config` of classes and claims is passed on to drivers, and may hold secrets.
DeviceClass: {spec: {selectors, extendedResourceName}}
ResourceSlice: {spec}
ResourceClaim:
  spec: &deviceClaim {devices: {requests, constraints}}
  status: {allocation: {devices: {results}, nodeSelector}, reservedFor}
ResourceClaimTemplate: {spec: {spec: *deviceClaim}}

NodeGroup: {spec, status}
Subnet: {spec, status}
ENIConfig: {spec: {subnet}}
NodeNetworkConfig: {status: {networkContainers: {type, primaryIP}}}
# Only the one named cluster-autoscaler-status is ever asked for.
ConfigMap: {data: {status}}

NodePool:
  spec: {template: {metadata: {labels}, spec}, disruption, limits, weight, replicas}
  status: &conditions {conditions: {type, status, reason}}
NodeClaim:
  spec: {requirements, resources, taints, startupTaints}
  status: {<<: *conditions, nodeName, providerID, capacity, allocatable}
# A node class's `userData` often holds secrets.
EC2NodeClass:
  spec:
    amiFamily:
    amiSelectorTerms: {alias}
    blockDeviceMappings: {deviceName, rootVolume, ebs: {volumeSize}}
    instanceStorePolicy:
    kubelet: {maxPods, podsPerCore, kubeReserved, systemReserved, evictionHard}
    subnetSelectorTerms:
  status: {<<: *conditions, subnets, amis: {requirements}, capacityReservations: {instanceType, availabilityZone}}
NodeClass: {spec: {subnetSelectorTerms, ephemeralStorage: {size}}, status: {<<: *conditions, subnets}}
AKSNodeClass: {spec: {imageFamily, maxPods, osDiskSizeGB, vnetSubnetID}, status: *conditions}

# What src/manifest/operators/ reads, beside the paths of a kind's WorkloadKind.
Rollout.argoproj.io:
  spec:
    workloadRef:
    strategy: {blueGreen: {antiAffinity}, canary: {antiAffinity, dynamicStableScale, trafficRouting: {}}}
Fleet.agones.dev: {spec: {template: {spec: {eviction}}}}
Elasticsearch.elasticsearch.k8s.elastic.co:
  spec:
    nodeSets:
      zoneAwareness:
      config:
        node: {master, data, ingest, ml, transform, remote_cluster_client}
        node.master:
        node.data:
        node.ingest:
        node.ml:
        node.transform:
        node.remote_cluster_client:
Prometheus.monitoring.coreos.com: &monitoring
  spec: {podManagementPolicy, updateStrategy, shardingStrategy}
Alertmanager.monitoring.coreos.com: *monitoring
ThanosRuler.monitoring.coreos.com: *monitoring
Cluster.postgresql.cnpg.io:
  metadata: {annotations: {cnpg.io/hibernation}}
  spec:
    instances:
    affinity:
    topologySpreadConstraints:
    priorityClassName:
    schedulerName:
    resources:
    inheritedMetadata: *labelling
    enablePDB:
    nodeMaintenanceWindow:
    storage: &postgresStorage {size, storageClass, pvcTemplate: *claimSpec}
    walStorage: *postgresStorage
    tablespaces: {name, storage: *postgresStorage}
KafkaNodePool.kafka.strimzi.io: &strimzi
  spec: &strimziComponent
    replicas:
    roles:
    resources:
    rack:
    storage:
    template:
      pod: {<<: *podFields, metadata: *labelling}
      podDisruptionBudget: {maxUnavailable}
      deployment: {deploymentStrategy}
KafkaConnect.kafka.strimzi.io: *strimzi
KafkaMirrorMaker2.kafka.strimzi.io: *strimzi
KafkaBridge.kafka.strimzi.io: *strimzi
Kafka.kafka.strimzi.io:
  metadata: {annotations: {strimzi.io/node-pools}}
  spec: {kafka: *strimziComponent, zookeeper: *strimziComponent}
