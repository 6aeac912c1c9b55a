# Two nodes, as `kubectl get nodes -o yaml` lists them, and the groups that can grow.
apiVersion: v1
kind: Node
metadata:
  name: node-a1
  labels:
    kubernetes.io/hostname: node-a1
    topology.kubernetes.io/zone: zone-a
    kubestow.dev/node-group: general
status:
  allocatable: {cpu: 3920m, memory: 14Gi, pods: "58"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-b1
  labels:
    kubernetes.io/hostname: node-b1
    topology.kubernetes.io/zone: zone-b
    kubestow.dev/node-group: general
status:
  allocatable: {cpu: 3920m, memory: 14Gi, pods: "58"}
---
apiVersion: kubestow.dev/v1
kind: NodeGroup
metadata: {name: general}
spec:
  zones: [zone-a, zone-b, zone-c]
  instanceType: m5.xlarge
  maxSize: 20
---
apiVersion: kubestow.dev/v1
kind: NodeGroup
metadata: {name: memory}
spec:
  zones: [zone-a, zone-b, zone-c]
  instanceType: r5.xlarge
  maxSize: 6
  labels: {tier: data}
  taints: [{key: tier, value: data, effect: NoSchedule}]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: gp3}
provisioner: ebs.csi.aws.com
volumeBindingMode: WaitForFirstConsumer
