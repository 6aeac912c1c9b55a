apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 36
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          minDomains: 3
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: {app: web}}
      containers:
        - name: web
          image: example.com/web:1
          resources: {requests: {cpu: 500m, memory: 512Mi}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 3
  serviceName: db
  selector: {matchLabels: {app: db}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {storageClassName: gp3, accessModes: [ReadWriteOnce], resources: {requests: {storage: 100Gi}}}
  template:
    metadata: {labels: {app: db}}
    spec:
      nodeSelector: {tier: data}
      tolerations: [{key: tier, value: data}]
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: topology.kubernetes.io/zone
              labelSelector: {matchLabels: {app: db}}
      containers:
        - name: db
          image: example.com/db:1
          resources: {requests: {cpu: "3", memory: 24Gi}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: logs}
spec:
  selector: {matchLabels: {app: logs}}
  template:
    metadata: {labels: {app: logs}}
    spec:
      tolerations: [{operator: Exists}]
      containers:
        - name: logs
          image: example.com/logs:1
          resources: {requests: {cpu: 200m, memory: 256Mi}}
