# Four replicas, one per zone. With no nodes in the input, three zones are assumed.
apiVersion: apps/v1
kind: Deployment
metadata: {name: quorum}
spec:
  replicas: 4
  selector: {matchLabels: {app: quorum}}
  template:
    metadata: {labels: {app: quorum}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: topology.kubernetes.io/zone
              labelSelector: {matchLabels: {app: quorum}}
      containers: [{name: quorum, image: example.com/quorum:1}]
