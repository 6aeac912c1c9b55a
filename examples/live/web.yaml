apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 36
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      schedulerName: kubestow
      topologySpreadConstraints:
        - maxSkew: 1
          minDomains: 3
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: {app: web}}
      containers:
        - {name: web, image: nginx, resources: {requests: {cpu: 500m, memory: 256Mi}}}
