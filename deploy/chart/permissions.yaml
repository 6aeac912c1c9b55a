# The least that each mode and provider needs. `cluster` rules hold everywhere, `own` ones in that of --namespace.
# RELEASE stands for the release's name. CA_LEASE and CA_STATUS stand for the names of Cluster Autoscaler's Lease and status
# ConfigMap. RBAC cannot limit `create` to a name.

# `snapshot` and the other commands need only the first three.
observe:
  neededBy: [schedule, rebalance, autoscale, webhook]
  cluster:
    - apiGroups: [""]
      resources: [pods, nodes, namespaces, services, replicationcontrollers, persistentvolumes, persistentvolumeclaims, events]
      verbs: [list, watch]
    - {apiGroups: [apps], resources: [daemonsets, replicasets, statefulsets], verbs: [list, watch]}
    - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
    - apiGroups: [storage.k8s.io]
      resources: [storageclasses, csinodes, csidrivers, csistoragecapacities, volumeattachments]
      verbs: [list, watch]
    - {apiGroups: [kubestow.dev], resources: [subnets], verbs: [list, watch]}
    - {apiGroups: [crd.k8s.amazonaws.com], resources: [eniconfigs], verbs: [list, watch]}
    - {apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceslices, resourceclaims], verbs: [list, watch]}  # optional

workloads:
  neededBy: [rebalance, autoscale, webhook]
  cluster:
    - {apiGroups: [""], resources: [resourcequotas, limitranges], verbs: [list, watch]}
    - {apiGroups: [apps], resources: [deployments], verbs: [list, watch]}
    - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [list, watch]}
    - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch]}
    - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, watch]}
    - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list, watch]}
    - {apiGroups: [kubestow.dev], resources: [nodegroups], verbs: [list, watch]}
    # These are optional.
    - {apiGroups: [resource.k8s.io], resources: [resourceclaimtemplates], verbs: [list, watch]}
    - apiGroups: [admissionregistration.k8s.io]
      resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
      verbs: [list, watch]
    - {apiGroups: [karpenter.sh], resources: [nodepools], verbs: [list, watch]}
    - {apiGroups: [karpenter.k8s.aws], resources: [ec2nodeclasses], verbs: [list, watch]}
    - {apiGroups: [karpenter.azure.com], resources: [aksnodeclasses], verbs: [list, watch]}
    - {apiGroups: [eks.amazonaws.com], resources: [nodeclasses], verbs: [list, watch]}
    - {apiGroups: [autoscaling.k8s.io], resources: [verticalpodautoscalers], verbs: [list, watch]}
    - {apiGroups: [argoproj.io], resources: [rollouts], verbs: [list, watch]}
    - {apiGroups: [agones.dev], resources: [fleets], verbs: [list, watch]}
    - {apiGroups: [monitoring.coreos.com], resources: [prometheuses, alertmanagers, thanosrulers], verbs: [list, watch]}
    - {apiGroups: [elasticsearch.k8s.elastic.co], resources: [elasticsearches], verbs: [list, watch]}
    - {apiGroups: [kibana.k8s.elastic.co], resources: [kibanas], verbs: [list, watch]}
    - {apiGroups: [apm.k8s.elastic.co], resources: [apmservers], verbs: [list, watch]}
    - {apiGroups: [postgresql.cnpg.io], resources: [clusters, poolers], verbs: [list, watch]}
    - apiGroups: [kafka.strimzi.io]
      resources: [kafkas, kafkanodepools, kafkaconnects, kafkamirrormaker2s, kafkabridges]
      verbs: [list, watch]

commands:
  neededBy: []
  cluster:
    - {apiGroups: [karpenter.sh], resources: [nodeclaims], verbs: [list]}
    - {apiGroups: [keda.sh], resources: [scaledobjects], verbs: [list]}
    - {apiGroups: [acn.azure.com], resources: [nodenetworkconfigs], verbs: [list]}
    - {apiGroups: [""], resources: [configmaps], resourceNames: [cluster-autoscaler-status], verbs: [list]}

lead:
  neededBy: [schedule, rebalance, autoscale]
  cluster:
    - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
  own:
    - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}

schedule:
  neededBy: [schedule]
  cluster:
    - {apiGroups: [""], resources: [pods/binding], verbs: [create]}
    - {apiGroups: [""], resources: [pods], verbs: [get, delete]}  # a bind in doubt; preemption
    - {apiGroups: [""], resources: [pods/status, persistentvolumes, persistentvolumeclaims], verbs: [patch]}
    - {apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceclaims], verbs: [get]}
    - {apiGroups: [resource.k8s.io], resources: [resourceclaims, resourceclaims/status, resourceclaims/binding], verbs: [patch]}
  own:
    - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [RELEASE-schedule], verbs: [get, patch]}

evict:
  neededBy: [rebalance, autoscale]
  cluster:
    - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  own:
    - {apiGroups: [""], resources: [configmaps], verbs: [create]}

# RBAC cannot limit `create` to dry runs, so this is the right to create any pod.
ask-server:
  neededBy: [askServer]
  cluster:
    - {apiGroups: [""], resources: [pods], verbs: [create]}

rebalance:
  neededBy: [rebalance]
  own:
    - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [RELEASE-rebalance], verbs: [get, patch]}
    - {apiGroups: [""], resources: [configmaps], resourceNames: [RELEASE-rebalance], verbs: [get, patch]}

autoscale:
  neededBy: [autoscale]
  cluster:
    - {apiGroups: [""], resources: [nodes], verbs: [get, patch]}
    - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [CA_LEASE], verbs: [get]}
  own:
    - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [RELEASE-autoscale], verbs: [get, patch]}
    - {apiGroups: [""], resources: [configmaps], resourceNames: [RELEASE-autoscale], verbs: [get, patch]}
    - {apiGroups: [""], resources: [configmaps], resourceNames: [CA_STATUS], verbs: [patch]}
    - {apiGroups: [""], resources: [configmaps], resourceNames: [cluster-autoscaler-priority-expander], verbs: [get]}

# In the management cluster.
cluster-api:
  neededBy: [cluster-api]
  cluster:
    - {apiGroups: [cluster.x-k8s.io], resources: [machinedeployments, machinesets], verbs: [list]}
    - {apiGroups: [cluster.x-k8s.io], resources: [machinedeployments/scale], verbs: [get, patch]}
    - {apiGroups: [cluster.x-k8s.io], resources: [machines], verbs: [list, get, patch]}
    - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: ["*"], verbs: [get]}  # your kind of machine template is enough

simulated:
  neededBy: [simulated]
  cluster:
    - {apiGroups: [""], resources: [nodes], verbs: [create, delete]}
