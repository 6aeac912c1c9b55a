apiVersion: kubestow.dev/v1
kind: NodeGroup
metadata: {name: general}
spec:
  zones: [zone-a, zone-b, zone-c]
  instanceType: m5.xlarge
  maxSize: 12
