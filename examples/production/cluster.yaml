# Twelve nodes in three zones: an EKS managed node group for the database, and a Karpenter NodePool for the rest.
# Anchors keep this short. For your own cluster, `kubestow snapshot` writes the same objects.
apiVersion: v1
kind: List
items:
  - &node
    apiVersion: v1
    kind: Node
    metadata:
      name: data-a
      labels:
        <<: &data {eks.amazonaws.com/nodegroup: data, node.kubernetes.io/instance-type: m6i.xlarge}
        topology.kubernetes.io/zone: us-east-1a
        kubernetes.io/hostname: data-a
    status:
      capacity: {cpu: "4", memory: 15Gi, pods: "58"}
      allocatable: {cpu: 3920m, memory: 14Gi, pods: "58"}
  - <<: *node
    metadata: {name: data-b, labels: {<<: *data, topology.kubernetes.io/zone: us-east-1b, kubernetes.io/hostname: data-b}}
  - <<: *node
    metadata: {name: data-c, labels: {<<: *data, topology.kubernetes.io/zone: us-east-1c, kubernetes.io/hostname: data-c}}
  - <<: *node
    metadata:
      name: apps-a1
      labels:
        <<: &apps
          karpenter.sh/nodepool: apps
          karpenter.sh/capacity-type: on-demand
          node.kubernetes.io/instance-type: m6i.xlarge
        topology.kubernetes.io/zone: us-east-1a
        kubernetes.io/hostname: apps-a1
  - <<: *node
    metadata: {name: apps-a2, labels: {<<: *apps, topology.kubernetes.io/zone: us-east-1a, kubernetes.io/hostname: apps-a2}}
  - <<: *node
    metadata: {name: apps-a3, labels: {<<: *apps, topology.kubernetes.io/zone: us-east-1a, kubernetes.io/hostname: apps-a3}}
  - <<: *node
    metadata: {name: apps-b1, labels: {<<: *apps, topology.kubernetes.io/zone: us-east-1b, kubernetes.io/hostname: apps-b1}}
  - <<: *node
    metadata: {name: apps-b2, labels: {<<: *apps, topology.kubernetes.io/zone: us-east-1b, kubernetes.io/hostname: apps-b2}}
  - <<: *node
    metadata: {name: apps-b3, labels: {<<: *apps, topology.kubernetes.io/zone: us-east-1b, kubernetes.io/hostname: apps-b3}}
  - <<: *node
    metadata: {name: apps-c1, labels: {<<: *apps, topology.kubernetes.io/zone: us-east-1c, kubernetes.io/hostname: apps-c1}}
  - <<: *node
    metadata: {name: apps-c2, labels: {<<: *apps, topology.kubernetes.io/zone: us-east-1c, kubernetes.io/hostname: apps-c2}}
  - <<: *node
    metadata: {name: apps-c3, labels: {<<: *apps, topology.kubernetes.io/zone: us-east-1c, kubernetes.io/hostname: apps-c3}}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: apps}
spec:
  limits: {cpu: "64"}
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: node.kubernetes.io/instance-type, operator: In, values: [m6i.xlarge, m6i.2xlarge]}
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
        - {key: topology.kubernetes.io/zone, operator: In, values: [us-east-1a, us-east-1b, us-east-1c]}
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  amiSelectorTerms: [{alias: al2023@latest}]
---
apiVersion: kubestow.dev/v1
kind: NodeGroup
metadata: {name: data}
spec: {minSize: 3, maxSize: 3}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: critical}
value: 1000
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: batch}
value: -10
