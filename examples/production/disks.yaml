# One disk for each replica of postgres, each tied to a zone.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: gp3}
provisioner: ebs.csi.aws.com
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk-a}
spec:
  storageClassName: gp3
  accessModes: [ReadWriteOnce]
  capacity: {storage: 100Gi}
  csi: {driver: ebs.csi.aws.com, volumeHandle: vol-a}
  nodeAffinity:
    required:
      nodeSelectorTerms: [matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [us-east-1a]}]]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-postgres-0}
spec: {volumeName: disk-a, storageClassName: gp3, accessModes: [ReadWriteOnce], resources: {requests: {storage: 100Gi}}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk-b}
spec:
  storageClassName: gp3
  accessModes: [ReadWriteOnce]
  capacity: {storage: 100Gi}
  csi: {driver: ebs.csi.aws.com, volumeHandle: vol-b}
  nodeAffinity:
    required:
      nodeSelectorTerms: [matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [us-east-1b]}]]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-postgres-1}
spec: {volumeName: disk-b, storageClassName: gp3, accessModes: [ReadWriteOnce], resources: {requests: {storage: 100Gi}}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk-c}
spec:
  storageClassName: gp3
  accessModes: [ReadWriteOnce]
  capacity: {storage: 100Gi}
  csi: {driver: ebs.csi.aws.com, volumeHandle: vol-c}
  nodeAffinity:
    required:
      nodeSelectorTerms: [matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [us-east-1c]}]]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data-postgres-2}
spec: {volumeName: disk-c, storageClassName: gp3, accessModes: [ReadWriteOnce], resources: {requests: {storage: 100Gi}}}
