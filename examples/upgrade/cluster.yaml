# A GKE node pool of two nodes, and the pods that run on it.
apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels: {kubernetes.io/hostname: node-1, topology.kubernetes.io/zone: europe-west1-b, cloud.google.com/gke-nodepool: workers}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: node-2
  labels: {kubernetes.io/hostname: node-2, topology.kubernetes.io/zone: europe-west1-b, cloud.google.com/gke-nodepool: workers}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: v1
kind: Pod
metadata: {name: billing-0, labels: {app: billing}}
spec:
  nodeName: node-1
  containers: [{name: main, image: billing, resources: {requests: {cpu: "1"}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: dns-0, labels: {app: dns}}
spec:
  nodeName: node-2
  containers: [{name: main, image: dns, resources: {requests: {cpu: "1"}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: dns-1, labels: {app: dns}}
spec:
  nodeName: node-2
  containers: [{name: main, image: dns, resources: {requests: {cpu: "1"}}}]
