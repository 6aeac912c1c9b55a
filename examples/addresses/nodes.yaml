apiVersion: v1
kind: Node
metadata:
  name: node-a1
  labels:
    kubernetes.io/hostname: node-a1
    topology.kubernetes.io/zone: zone-a
    node.kubernetes.io/instance-type: m5.xlarge
    kubestow.dev/node-group: general
status:
  addresses: [{type: InternalIP, address: 10.0.1.10}]
  allocatable: {cpu: 3920m, memory: 14Gi, pods: "58"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-b1
  labels:
    kubernetes.io/hostname: node-b1
    topology.kubernetes.io/zone: zone-b
    node.kubernetes.io/instance-type: m5.xlarge
    kubestow.dev/node-group: general
status:
  addresses: [{type: InternalIP, address: 10.0.2.10}]
  allocatable: {cpu: 3920m, memory: 14Gi, pods: "58"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-c1
  labels:
    kubernetes.io/hostname: node-c1
    topology.kubernetes.io/zone: zone-c
    node.kubernetes.io/instance-type: m5.xlarge
    kubestow.dev/node-group: general
status:
  addresses: [{type: InternalIP, address: 10.0.3.10}]
  allocatable: {cpu: 3920m, memory: 14Gi, pods: "58"}
