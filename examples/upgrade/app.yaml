# The budget of billing needs its only replica, and dns has no budget.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: billing
spec:
  replicas: 1
  selector:
    matchLabels: {app: billing}
  template:
    metadata:
      labels: {app: billing}
    spec:
      containers: [{name: main, image: billing, resources: {requests: {cpu: "1"}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: billing
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: billing}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dns
spec:
  replicas: 2
  selector:
    matchLabels: {app: dns}
  template:
    metadata:
      labels: {app: dns}
    spec:
      containers: [{name: main, image: dns, resources: {requests: {cpu: "1"}}}]
