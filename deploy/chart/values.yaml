image:
  # No image is published. Build the Dockerfile, and push it to a registry of yours.
  repository: kubestow
  tag: ""  # default: the chart's appVersion
  pullSecrets: []
  architectures: []  # such as [amd64]; the pods then run only on such nodes

# Each mode brings only the permissions that it needs.
modes:
  schedule: true  # binds only pods that have schedulerName: kubestow
  rebalance: false
  autoscale: false
  webhook: false

provider: ""  # aws, cluster-api or simulated; autoscale needs one
dryRun: false  # log what would be done, with no right to write
# Before an eviction, get the replacement from a server-side dry run. This grants the right to create pods, and does
# nothing under dryRun.
askServer: false

replicas: 2
# Use ScheduleAnyway if your nodes have no topology.kubernetes.io/zone label.
zoneSpread: DoNotSchedule

webhook:
  port: 8443  # The control plane of a private GKE cluster reaches only 443 and 10250, unless a firewall rule is added.
  # By default the chart makes a certificate for ten years, and keeps it across upgrades. To bring your own, name a
  # kubernetes.io/tls Secret for RELEASE.NAMESPACE.svc, and give its CA in PEM or have an annotation inject it. If the
  # release's name has a dot, the host is another, which the notes of `helm install --dry-run` give.
  existingSecret: ""
  caBundle: ""
  annotations: {}

# NodeGroups, Subnets, WorkloadKinds or a KubeSchedulerConfiguration, for -f.
objects: []
# Further flags, as --NAME=VALUE. Those of Cluster Autoscaler can be pasted whole.
extraArgs: []
extraRules: []  # further rules for the ClusterRole
env: []
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
serviceAccountAnnotations: {}

resources:
  requests: {cpu: 100m, memory: 256Mi}
priorityClassName: system-cluster-critical
nodeSelector: {}
tolerations: []
