apiVersion: v1
kind: Pod
metadata: {name: database}
spec:
  nodeSelector: {karpenter.sh/capacity-type: on-demand}
  containers: [{name: main, image: example.com/database:1, resources: {requests: {cpu: "3", memory: 24Gi}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: build}
spec:
  containers: [{name: main, image: example.com/build:1, resources: {requests: {cpu: "6", memory: 8Gi}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: training}
spec:
  containers: [{name: main, image: example.com/training:1, resources: {requests: {cpu: "30", memory: 8Gi}}}]
