# The subnet of zone-c is used up.
apiVersion: kubestow.dev/v1
kind: Subnet
metadata: {name: private-a}
spec: {zone: zone-a, cidr: 10.0.1.0/24}
status: {availableAddresses: 200}
---
apiVersion: kubestow.dev/v1
kind: Subnet
metadata: {name: private-b}
spec: {zone: zone-b, cidr: 10.0.2.0/24}
status: {availableAddresses: 170}
---
apiVersion: kubestow.dev/v1
kind: Subnet
metadata: {name: private-c}
spec: {zone: zone-c, cidr: 10.0.3.0/24}
status: {availableAddresses: 0}
---
apiVersion: kubestow.dev/v1
kind: NodeGroup
metadata: {name: general}
spec:
  subnets: [private-a, private-b, private-c]
  instanceType: m5.xlarge
  maxSize: 20
