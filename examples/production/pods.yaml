# The running pods. The first pod of each workload is written out, and the others repeat it on another node.
apiVersion: v1
kind: List
items:
  - <<: &pod {apiVersion: v1, kind: Pod}
    metadata: {name: web-1, labels: {app: web}}
    spec: &web
      nodeName: apps-a1
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app: web}}
          matchLabelKeys: [pod-template-hash]
      containers: [{name: web, image: example.com/web:1, resources: {requests: {cpu: "1", memory: 3Gi}}}]
  - {<<: *pod, metadata: {name: web-2, labels: {app: web}}, spec: {<<: *web, nodeName: apps-a1}}
  - {<<: *pod, metadata: {name: web-3, labels: {app: web}}, spec: {<<: *web, nodeName: apps-a2}}
  - {<<: *pod, metadata: {name: web-4, labels: {app: web}}, spec: {<<: *web, nodeName: apps-a3}}
  - {<<: *pod, metadata: {name: web-5, labels: {app: web}}, spec: {<<: *web, nodeName: apps-b1}}
  - {<<: *pod, metadata: {name: web-6, labels: {app: web}}, spec: {<<: *web, nodeName: apps-b1}}
  - {<<: *pod, metadata: {name: web-7, labels: {app: web}}, spec: {<<: *web, nodeName: apps-b2}}
  - {<<: *pod, metadata: {name: web-8, labels: {app: web}}, spec: {<<: *web, nodeName: apps-b3}}
  - {<<: *pod, metadata: {name: web-9, labels: {app: web}}, spec: {<<: *web, nodeName: apps-c1}}
  - {<<: *pod, metadata: {name: web-10, labels: {app: web}}, spec: {<<: *web, nodeName: apps-c1}}
  - {<<: *pod, metadata: {name: web-11, labels: {app: web}}, spec: {<<: *web, nodeName: apps-c2}}
  - {<<: *pod, metadata: {name: web-12, labels: {app: web}}, spec: {<<: *web, nodeName: apps-c3}}

  - <<: *pod
    metadata: {name: api-1, labels: {app: api}}
    spec: &api
      nodeName: apps-a2
      priorityClassName: critical
      containers: [{name: api, image: example.com/api:1, resources: {requests: {cpu: "1", memory: 4Gi}}}]
  - {<<: *pod, metadata: {name: api-2, labels: {app: api}}, spec: {<<: *api, nodeName: apps-a3}}
  - {<<: *pod, metadata: {name: api-3, labels: {app: api}}, spec: {<<: *api, nodeName: apps-b2}}
  - {<<: *pod, metadata: {name: api-4, labels: {app: api}}, spec: {<<: *api, nodeName: apps-b3}}
  - {<<: *pod, metadata: {name: api-5, labels: {app: api}}, spec: {<<: *api, nodeName: apps-c2}}
  - {<<: *pod, metadata: {name: api-6, labels: {app: api}}, spec: {<<: *api, nodeName: apps-c3}}

  - <<: *pod
    metadata: {name: checkout-1, labels: {app: checkout}}
    spec: &checkout
      nodeName: apps-a1
      priorityClassName: critical
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: topology.kubernetes.io/zone
              labelSelector: {matchLabels: {app: checkout}}
      containers: [{name: checkout, image: example.com/checkout:1, resources: {requests: {cpu: 500m, memory: 1Gi}}}]
  - {<<: *pod, metadata: {name: checkout-2, labels: {app: checkout}}, spec: {<<: *checkout, nodeName: apps-b1}}
  - {<<: *pod, metadata: {name: checkout-3, labels: {app: checkout}}, spec: {<<: *checkout, nodeName: apps-c1}}

  - <<: *pod
    metadata: {name: billing-1, labels: {app: billing}}
    spec:
      nodeName: apps-b2
      containers: [{name: billing, image: example.com/billing:1, resources: {requests: {cpu: 500m, memory: 1Gi}}}]

  - <<: *pod
    metadata: {name: sessions-1, labels: {app: sessions}}
    spec: &sessions
      nodeName: apps-a1
      containers: [{name: sessions, image: example.com/sessions:1, resources: {requests: {cpu: 250m, memory: 2Gi}}}]
  - {<<: *pod, metadata: {name: sessions-2, labels: {app: sessions}}, spec: {<<: *sessions, nodeName: apps-a2}}

  - <<: *pod
    metadata: {name: reports-1, labels: {app: reports}}
    spec: &reports
      nodeName: apps-a2
      priorityClassName: batch
      containers: [{name: reports, image: example.com/reports:1, resources: {requests: {cpu: "1", memory: 3Gi}}}]
  - {<<: *pod, metadata: {name: reports-2, labels: {app: reports}}, spec: {<<: *reports, nodeName: apps-a3}}
  - {<<: *pod, metadata: {name: reports-3, labels: {app: reports}}, spec: {<<: *reports, nodeName: apps-b2}}
  - {<<: *pod, metadata: {name: reports-4, labels: {app: reports}}, spec: {<<: *reports, nodeName: apps-b3}}
  - {<<: *pod, metadata: {name: reports-5, labels: {app: reports}}, spec: {<<: *reports, nodeName: apps-c2}}
  - {<<: *pod, metadata: {name: reports-6, labels: {app: reports}}, spec: {<<: *reports, nodeName: apps-c3}}

  - <<: *pod
    metadata: {name: postgres-0, labels: {app: postgres}}
    spec: &postgres
      nodeName: data-a
      priorityClassName: critical
      nodeSelector: {eks.amazonaws.com/nodegroup: data}
      containers: [{name: postgres, image: example.com/postgres:1, resources: {requests: {cpu: 2500m, memory: 11Gi}}}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: data-postgres-0}}]
  - <<: *pod
    metadata: {name: postgres-1, labels: {app: postgres}}
    spec: {<<: *postgres, nodeName: data-b, volumes: [{name: data, persistentVolumeClaim: {claimName: data-postgres-1}}]}
  - <<: *pod
    metadata: {name: postgres-2, labels: {app: postgres}}
    spec: {<<: *postgres, nodeName: data-c, volumes: [{name: data, persistentVolumeClaim: {claimName: data-postgres-2}}]}

  - <<: *pod
    metadata: {name: logs-data-a, labels: {app: logs}}
    spec: &logs
      nodeName: data-a
      priorityClassName: system-node-critical
      containers: [{name: logs, image: example.com/logs:1, resources: {requests: {cpu: 200m, memory: 256Mi}}}]
  - {<<: *pod, metadata: {name: logs-data-b, labels: {app: logs}}, spec: {<<: *logs, nodeName: data-b}}
  - {<<: *pod, metadata: {name: logs-data-c, labels: {app: logs}}, spec: {<<: *logs, nodeName: data-c}}
  - {<<: *pod, metadata: {name: logs-apps-a1, labels: {app: logs}}, spec: {<<: *logs, nodeName: apps-a1}}
  - {<<: *pod, metadata: {name: logs-apps-a2, labels: {app: logs}}, spec: {<<: *logs, nodeName: apps-a2}}
  - {<<: *pod, metadata: {name: logs-apps-a3, labels: {app: logs}}, spec: {<<: *logs, nodeName: apps-a3}}
  - {<<: *pod, metadata: {name: logs-apps-b1, labels: {app: logs}}, spec: {<<: *logs, nodeName: apps-b1}}
  - {<<: *pod, metadata: {name: logs-apps-b2, labels: {app: logs}}, spec: {<<: *logs, nodeName: apps-b2}}
  - {<<: *pod, metadata: {name: logs-apps-b3, labels: {app: logs}}, spec: {<<: *logs, nodeName: apps-b3}}
  - {<<: *pod, metadata: {name: logs-apps-c1, labels: {app: logs}}, spec: {<<: *logs, nodeName: apps-c1}}
  - {<<: *pod, metadata: {name: logs-apps-c2, labels: {app: logs}}, spec: {<<: *logs, nodeName: apps-c2}}
  - {<<: *pod, metadata: {name: logs-apps-c3, labels: {app: logs}}, spec: {<<: *logs, nodeName: apps-c3}}

  - <<: *pod
    metadata: {name: metrics-data-a, labels: {app: metrics}}
    spec: &metrics
      nodeName: data-a
      priorityClassName: system-node-critical
      containers: [{name: metrics, image: example.com/metrics:1, resources: {requests: {cpu: 100m, memory: 128Mi}}}]
  - {<<: *pod, metadata: {name: metrics-data-b, labels: {app: metrics}}, spec: {<<: *metrics, nodeName: data-b}}
  - {<<: *pod, metadata: {name: metrics-data-c, labels: {app: metrics}}, spec: {<<: *metrics, nodeName: data-c}}
  - {<<: *pod, metadata: {name: metrics-apps-a1, labels: {app: metrics}}, spec: {<<: *metrics, nodeName: apps-a1}}
  - {<<: *pod, metadata: {name: metrics-apps-a2, labels: {app: metrics}}, spec: {<<: *metrics, nodeName: apps-a2}}
  - {<<: *pod, metadata: {name: metrics-apps-a3, labels: {app: metrics}}, spec: {<<: *metrics, nodeName: apps-a3}}
  - {<<: *pod, metadata: {name: metrics-apps-b1, labels: {app: metrics}}, spec: {<<: *metrics, nodeName: apps-b1}}
  - {<<: *pod, metadata: {name: metrics-apps-b2, labels: {app: metrics}}, spec: {<<: *metrics, nodeName: apps-b2}}
  - {<<: *pod, metadata: {name: metrics-apps-b3, labels: {app: metrics}}, spec: {<<: *metrics, nodeName: apps-b3}}
  - {<<: *pod, metadata: {name: metrics-apps-c1, labels: {app: metrics}}, spec: {<<: *metrics, nodeName: apps-c1}}
  - {<<: *pod, metadata: {name: metrics-apps-c2, labels: {app: metrics}}, spec: {<<: *metrics, nodeName: apps-c2}}
  - {<<: *pod, metadata: {name: metrics-apps-c3, labels: {app: metrics}}, spec: {<<: *metrics, nodeName: apps-c3}}
