"""Random volumes and claims."""

from product import make
from random_pods import HOST, ZONE, ZONES, expression

DRIVER, TRACKED_DRIVER = "disk.example.com", "tracked.example.com"
EBS, EBS_PLUGIN = "ebs.csi.aws.com", "kubernetes.io/aws-ebs"
STORAGE = "storage.k8s.io/v1"


def storage_class(name, provisioner, mode="WaitForFirstConsumer", **fields):
    return make(STORAGE, "StorageClass", name, provisioner=provisioner, volumeBindingMode=mode, **fields)


FIXTURES = [
    storage_class("anywhere", DRIVER),
    storage_class("two-zones", DRIVER,
                  allowedTopologies=[{"matchLabelExpressions": [{"key": ZONE, "values": ["a", "b"]}]}]),
    storage_class("local", "kubernetes.io/no-provisioner"),
    storage_class("tracked", TRACKED_DRIVER),
    storage_class("gp2", EBS_PLUGIN),
    storage_class("at-once", DRIVER, "Immediate"),
    make(STORAGE, "CSIDriver", TRACKED_DRIVER, spec={"storageCapacity": True}),
    *[make(STORAGE, "CSIStorageCapacity", zone, "red", storageClassName="tracked", capacity=size,
           nodeTopology={"matchLabels": {ZONE: zone}}) for zone, size in (("a", "20Gi"), ("b", "3Gi"))],
]


class RandomStorage:
    def __init__(self, rng, node_names):
        self.rng = rng
        self.node_names = node_names
        self.objects = []
        self.bound_claims = []
        for node in node_names:
            if rng.random() < 0.6:
                self.objects.append(make(STORAGE, "CSINode", node, spec={"drivers": [
                    {"name": driver, "nodeID": node, "allocatable": {"count": rng.randint(1, 3)}} for driver in (DRIVER, EBS)]}))
                if rng.random() < 0.5:
                    self.objects[-1]["metadata"]["annotations"] = {"storage.alpha.kubernetes.io/migrated-plugins": EBS_PLUGIN}
        # Sizes differ, because kube-scheduler picks arbitrarily among equal volumes.
        for size in rng.sample(range(1, 12), 5):
            self.add_volume("local", f"{size}Gi", "Available", expression(HOST, "In", rng.choice(node_names)))
        held = self.add_volume("anywhere", "1Gi", "Released", None)
        self.objects.append(make(STORAGE, "VolumeAttachment", "held", spec={
            "attacher": held["spec"].get("csi", {}).get("driver", EBS), "nodeName": node_names[0],
            "source": {"persistentVolumeName": held["metadata"]["name"]}}))

    def add_volume(self, class_name, size, phase, requirement):
        name = f"volume-{len(self.objects)}"
        spec = {"capacity": {"storage": size}, "accessModes": ["ReadWriteOnce"], "storageClassName": class_name,
                "csi": {"driver": DRIVER, "volumeHandle": name}}
        source = self.rng.choice(["other", "other", "in-tree", "ebs"])
        if source == "ebs":
            spec["csi"] = {"driver": EBS, "volumeHandle": f"vol-{len(self.objects):x}"}
        elif source == "in-tree":
            del spec["csi"]
            spec["awsElasticBlockStore"] = {"volumeID": f"aws://a/vol-{len(self.objects):x}"}
        if requirement:
            spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [{"matchExpressions": [requirement]}]}}
        self.objects.append(make("v1", "PersistentVolume", name, spec=spec, status={"phase": phase}))
        return self.objects[-1]

    def add_claim(self, namespace, class_name):
        self.objects.append(make("v1", "PersistentVolumeClaim", f"claim-{len(self.objects)}", namespace, spec={
            "accessModes": ["ReadWriteOnce"], "storageClassName": class_name,
            "resources": {"requests": {"storage": f"{self.rng.randint(1000, 6000)}Mi"}}}))
        return self.objects[-1]

    def bound_claim(self, namespace, healthy):
        reusable = [name for owner, name in self.bound_claims if owner == namespace]
        if reusable and self.rng.random() < 0.3:
            return self.rng.choice(reusable)
        zones = self.rng.sample(ZONES, self.rng.randint(1, 2))
        by_label = self.rng.random() < 0.4
        volume = self.add_volume("anywhere", "9Gi", "Bound", None if by_label else expression(ZONE, "In", *zones))
        if by_label:
            key = self.rng.choice([ZONE, "failure-domain.beta.kubernetes.io/zone"])
            volume["metadata"]["labels"] = {key: "__".join(zones)}
        claim = self.add_claim(namespace, "anywhere")
        claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
        claim["spec"]["volumeName"] = volume["metadata"]["name"] if healthy else "gone"
        claim["spec"]["accessModes"] = [self.rng.choice(["ReadWriteOnce", "ReadWriteOncePod"])]
        claim["status"] = {"phase": "Bound" if healthy else self.rng.choice(["Bound", "Lost"])}
        if healthy:
            self.bound_claims.append((namespace, claim["metadata"]["name"]))
        return claim["metadata"]["name"]

    def attach(self, pod, incoming):
        """Gives the pod volumes. Returns whether one of its claims waits for it."""
        namespace, waits, volumes = pod["metadata"]["namespace"], False, []
        for index in range(self.rng.choice([1, 1, 2])):
            kind = self.rng.choices(["bound", "inline", "waiting", "broken"], [8, 3, 7 * incoming, 2 * incoming])[0]
            if kind == "inline" and self.rng.random() < 0.5:
                source = {"awsElasticBlockStore": {"volumeID": f"vol-{self.rng.randrange(len(self.objects)):x}"}}
            elif kind == "inline":
                source = {"iscsi": {"targetPortal": "127.0.0.1", "iqn": "iqn.2026-01.com.example:disk", "lun": 0,
                                    "readOnly": self.rng.random() < 0.4}}
            else:
                if kind == "waiting":
                    waits = True
                    class_name = self.rng.choice(["anywhere", "two-zones", "local", "local", "tracked", "gp2"])
                    name = self.add_claim(namespace, class_name)["metadata"]["name"]
                elif kind == "bound" or self.rng.random() < 0.4:
                    name = self.bound_claim(namespace, healthy=kind == "bound")
                else:
                    claim = self.add_claim(namespace, self.rng.choice(["at-once", "no-such-class"]))
                    name = self.rng.choice([claim["metadata"]["name"], "no-such-claim"])
                source = {"persistentVolumeClaim": {"claimName": name}}
            if source not in [{key: value for key, value in other.items() if key != "name"} for other in volumes]:
                volumes.append({"name": f"volume-{index}", **source})
        pod["spec"]["volumes"] = volumes
        return waits
