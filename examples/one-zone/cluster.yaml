# Both replicas were placed while zone-a had the only nodes.
apiVersion: v1
kind: Node
metadata:
  name: node-a1
  labels: {kubernetes.io/hostname: node-a1, topology.kubernetes.io/zone: zone-a}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-a2
  labels: {kubernetes.io/hostname: node-a2, topology.kubernetes.io/zone: zone-a}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-b1
  labels: {kubernetes.io/hostname: node-b1, topology.kubernetes.io/zone: zone-b}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: v1
kind: Pod
metadata: {name: dns-1, labels: {app: dns}}
spec:
  nodeName: node-a1
  containers: [{name: dns, image: example.com/dns:1}]
---
apiVersion: v1
kind: Pod
metadata: {name: dns-2, labels: {app: dns}}
spec:
  nodeName: node-a2
  containers: [{name: dns, image: example.com/dns:1}]
