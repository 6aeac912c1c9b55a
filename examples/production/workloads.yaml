# An online shop. Everything runs today, but checkout cannot roll out, the budget of billing blocks every drain of
# its node, and both replicas of sessions are in one zone.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 12
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app: web}}
          matchLabelKeys: [pod-template-hash]
      containers: [{name: web, image: example.com/web:1, resources: {requests: {cpu: "1", memory: 3Gi}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 6
  maxReplicas: 24
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  maxUnavailable: 25%
  selector: {matchLabels: {app: web}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  replicas: 6
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      priorityClassName: critical
      containers: [{name: api, image: example.com/api:1, resources: {requests: {cpu: "1", memory: 4Gi}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: api}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: checkout}
spec:
  replicas: 3
  selector: {matchLabels: {app: checkout}}
  template:
    metadata: {labels: {app: checkout}}
    spec:
      priorityClassName: critical
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: topology.kubernetes.io/zone
              labelSelector: {matchLabels: {app: checkout}}
      containers: [{name: checkout, image: example.com/checkout:1, resources: {requests: {cpu: 500m, memory: 1Gi}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: checkout}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: checkout}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: billing}
spec:
  replicas: 1
  selector: {matchLabels: {app: billing}}
  template:
    metadata: {labels: {app: billing}}
    spec:
      containers: [{name: billing, image: example.com/billing:1, resources: {requests: {cpu: 500m, memory: 1Gi}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: billing}
spec:
  minAvailable: 1
  selector: {matchLabels: {app: billing}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sessions}
spec:
  replicas: 2
  selector: {matchLabels: {app: sessions}}
  template:
    metadata: {labels: {app: sessions}}
    spec:
      containers: [{name: sessions, image: example.com/sessions:1, resources: {requests: {cpu: 250m, memory: 2Gi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: reports}
spec:
  replicas: 6
  selector: {matchLabels: {app: reports}}
  template:
    metadata: {labels: {app: reports}}
    spec:
      priorityClassName: batch
      containers: [{name: reports, image: example.com/reports:1, resources: {requests: {cpu: "1", memory: 3Gi}}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: postgres}
spec:
  replicas: 3
  serviceName: postgres
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {storageClassName: gp3, accessModes: [ReadWriteOnce], resources: {requests: {storage: 100Gi}}}
  selector: {matchLabels: {app: postgres}}
  template:
    metadata: {labels: {app: postgres}}
    spec:
      priorityClassName: critical
      nodeSelector: {eks.amazonaws.com/nodegroup: data}
      containers: [{name: postgres, image: example.com/postgres:1, resources: {requests: {cpu: 2500m, memory: 11Gi}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: postgres}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: postgres}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: logs}
spec:
  selector: {matchLabels: {app: logs}}
  template:
    metadata: {labels: {app: logs}}
    spec:
      priorityClassName: system-node-critical
      containers: [{name: logs, image: example.com/logs:1, resources: {requests: {cpu: 200m, memory: 256Mi}}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: metrics}
spec:
  selector: {matchLabels: {app: metrics}}
  template:
    metadata: {labels: {app: metrics}}
    spec:
      priorityClassName: system-node-critical
      containers: [{name: metrics, image: example.com/metrics:1, resources: {requests: {cpu: 100m, memory: 128Mi}}}]
