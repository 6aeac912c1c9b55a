apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nodegroups.kubestow.dev}
spec:
  group: kubestow.dev
  scope: Cluster
  names: {kind: NodeGroup, plural: nodegroups}
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Type, type: string, jsonPath: .spec.instanceType}
        - {name: Min, type: integer, jsonPath: .spec.minSize}
        - {name: Max, type: integer, jsonPath: .spec.maxSize}
      schema:
        openAPIV3Schema:
          description: Nodes of one kind that can be added and removed.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              x-kubernetes-validations:
                - rule: "!has(self.maxSize) || !has(self.minSize) || self.minSize <= self.maxSize"
                  message: maxSize is below minSize
              properties:
                zones: {type: array, items: {type: string}}
                subnets: {type: array, items: {type: string}, description: They imply their zones.}
                instanceType: {type: string, description: "Gives allocatable, address limits and a price."}
                allocatable:
                  description: Overrides the type, or stands for one.
                  type: object
                  additionalProperties: {x-kubernetes-int-or-string: true}
                hourlyCost: {type: number, minimum: 0, maximum: 1000000}
                minSize: {type: integer, format: int32, minimum: 0}
                maxSize: {type: integer, format: int32, minimum: 0, description: Counts existing nodes.}
                labels: {type: object, additionalProperties: {type: string}}
                taints:
                  type: array
                  items:
                    type: object
                    required: [key, effect]
                    properties:
                      key: {type: string}
                      value: {type: string}
                      effect: {type: string, enum: [NoSchedule, PreferNoSchedule, NoExecute]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: subnets.kubestow.dev}
spec:
  group: kubestow.dev
  scope: Cluster
  names: {kind: Subnet, plural: subnets}
  versions:
    # The status is no subresource, so that `kubectl apply` can set it.
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Zone, type: string, jsonPath: .spec.zone}
        - {name: CIDR, type: string, jsonPath: .spec.cidr}
        - {name: Available, type: integer, jsonPath: .status.availableAddresses}
      schema:
        openAPIV3Schema:
          description: The addresses that nodes and their pods draw on.
          type: object
          required: [spec]
          x-kubernetes-validations:
            - rule: has(self.spec.cidr) || (has(self.status) && has(self.status.availableAddresses))
              message: a Subnet needs spec.cidr or status.availableAddresses
          properties:
            spec:
              type: object
              properties:
                zone: {type: string, minLength: 1}
                vpc: {type: string, description: Subnet discovery stays within one.}
                cidr: {type: string, format: cidr, pattern: '^[0-9.]+/([89]|[12][0-9])$'}
            status:
              type: object
              properties:
                availableAddresses:
                  description: "Default: the CIDR, less what the known nodes take."
                  type: integer
                  minimum: 0
                  maximum: 16777216
