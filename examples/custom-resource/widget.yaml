# The description comes first, then the resources that it describes.
apiVersion: kubestow.dev/v1
kind: WorkloadKind
metadata: {name: widget}
spec:
  group: example.com
  kind: Widget
  replicas: spec.size
  template: spec.podTemplate
  selectorLabels: {example.com/widget: "{metadata.name}"}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: blue}
spec:
  size: 3
  podTemplate:
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: {example.com/widget: blue}}
      containers: [{name: widget, image: example.com/widget:1}]
