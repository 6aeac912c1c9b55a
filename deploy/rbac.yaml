# The least that each mode needs. Delete the bindings of the modes that you do not run.
apiVersion: v1
kind: ServiceAccount
metadata: {name: kubestow, namespace: kube-system}
---
# Every mode.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kubestow-observe}
rules:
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kubestow-observe}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubestow-observe}
subjects: [{kind: ServiceAccount, name: kubestow, namespace: kube-system}]
---
# Every mode but --schedule. With kubestow-observe, it is also all that `snapshot` and the other commands need.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kubestow-workloads}
rules:
  - {apiGroups: [""], resources: [resourcequotas, limitranges], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [list, watch]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, watch]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list, watch]}
  - {apiGroups: [kubestow.dev], resources: [nodegroups], verbs: [list, watch]}
  # These are optional.
  - {apiGroups: [argoproj.io], resources: [rollouts], verbs: [list, watch]}
  - {apiGroups: [agones.dev], resources: [fleets], verbs: [list, watch]}
  - {apiGroups: [monitoring.coreos.com], resources: [prometheuses, alertmanagers, thanosrulers], verbs: [list, watch]}
  - {apiGroups: [elasticsearch.k8s.elastic.co], resources: [elasticsearches], verbs: [list, watch]}
  - {apiGroups: [kibana.k8s.elastic.co], resources: [kibanas], verbs: [list, watch]}
  - {apiGroups: [apm.k8s.elastic.co], resources: [apmservers], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kubestow-workloads}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubestow-workloads}
subjects: [{kind: ServiceAccount, name: kubestow, namespace: kube-system}]
---
# Every mode but --webhook. RBAC cannot limit `create` to a name.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: kubestow-lead, namespace: kube-system}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [kubestow-schedule, kubestow-rebalance, kubestow-autoscale]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: kubestow-lead, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kubestow-lead}
subjects: [{kind: ServiceAccount, name: kubestow, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kubestow-schedule}
rules:
  - {apiGroups: [""], resources: [pods/binding], verbs: [create]}
  - {apiGroups: [""], resources: [pods], verbs: [get, delete]}  # a bind in doubt; preemption
  - {apiGroups: [""], resources: [pods/status, persistentvolumes, persistentvolumeclaims], verbs: [patch]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kubestow-schedule}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubestow-schedule}
subjects: [{kind: ServiceAccount, name: kubestow, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kubestow-rebalance}
rules:
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kubestow-rebalance}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubestow-rebalance}
subjects: [{kind: ServiceAccount, name: kubestow, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: kubestow-rebalance, namespace: kube-system}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [kubestow-rebalance], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: kubestow-rebalance, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kubestow-rebalance}
subjects: [{kind: ServiceAccount, name: kubestow, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kubestow-autoscale}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [cluster-autoscaler], verbs: [get]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kubestow-autoscale}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubestow-autoscale}
subjects: [{kind: ServiceAccount, name: kubestow, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: kubestow-autoscale, namespace: kube-system}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [kubestow-autoscale], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: kubestow-autoscale, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kubestow-autoscale}
subjects: [{kind: ServiceAccount, name: kubestow, namespace: kube-system}]
---
# --provider cluster-api, in the management cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kubestow-cluster-api}
rules:
  - {apiGroups: [cluster.x-k8s.io], resources: [machinedeployments], verbs: [list]}
  - {apiGroups: [cluster.x-k8s.io], resources: [machinedeployments/scale], verbs: [get, patch]}
  - {apiGroups: [cluster.x-k8s.io], resources: [machines], verbs: [list, get, patch]}
  - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: ["*"], verbs: [get]}  # your kind of machine template is enough
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kubestow-cluster-api}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubestow-cluster-api}
subjects: [{kind: ServiceAccount, name: kubestow, namespace: kube-system}]
---
# --provider simulated. It is bound to nobody, since a real cluster has no use for it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kubestow-simulated}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [create, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kubestow-simulated}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubestow-simulated}
