"""Random devices, and claims for them."""

from product import make
from random_pods import ZONE, ZONES, expression

RESOURCE = "resource.k8s.io/v1"
GPUS, NICS = "gpu.example.com", "nic.example.com"
A, C = f"device.attributes['{GPUS}']", f'device.capacity["{GPUS}"]'
SELECTORS = [
    f"{A}.model == 'a100'", f"{A}.model != 't4' && {A}.index < 3", f"{A}.index == 0 || {A}['index'] >= 2", f"{A}.shared",
    f"!{A}.shared", f"{A}.model in ['t4', \"h100\"]", f"{A}.model.startsWith('a') || {A}.model.endsWith('4')",
    f"{A}.model.upperAscii().matches('^.100$')", f"{A}.model.contains('10') ? {A}.index <= 1 : true",
    f"{C}.memory.compareTo(quantity('40Gi')) >= 0", f"{C}.memory.isLessThan(quantity('50G'))",
    f"{C}.memory == quantity('16384Mi')", f"{A}.driverVersion.isGreaterThan(semver('550.0.0-rc.1'))",
    f"{A}.driverVersion.major() == 535", f"has({A}.root) && {A}.root == 'x'", f"!('root' in {A}) || {A}.root == 'y'",
    f"{A}.?root.orValue('x') == 'x'", f"cel.bind(d, {A}, d.shared || d.index > 1)", "'other.example.com' in device.attributes",
    f"{A}.absent == 1 || {A}.index >= 0", f"size({A}.model) == 2", f"{A}.index == 'one'"]


def selecting(*expressions):
    return [{"cel": {"expression": each}} for each in expressions]


FIXTURES = [
    make(RESOURCE, "DeviceClass", "gpu", spec={"selectors": selecting(f"device.driver == '{GPUS}'")}),
    make(RESOURCE, "DeviceClass", "nic", spec={"selectors": selecting(f"device.driver == '{NICS}'")}),
]


class RandomDevices:
    def __init__(self, rng, node_names):
        self.rng = rng
        self.objects = []
        self.claims = []
        for node in node_names:
            if rng.random() < 0.7:
                self.add_slice(GPUS, node, [self.gpu(index) for index in range(rng.randint(1, 6))], nodeName=node)
        self.add_slice(GPUS, "idle", [], nodeName=node_names[0])
        nics = [{"name": f"nic-{index}"} for index in range(3)]
        self.add_slice(NICS, "zonal", nics, nodeSelector={"nodeSelectorTerms": [
            {"matchExpressions": [expression(ZONE, "In", rng.choice(ZONES))]}]})
        self.add_slice(NICS, "everywhere", nics[:1], allNodes=True)

    def add_slice(self, driver, pool, devices, **reach):
        self.objects.append(make(RESOURCE, "ResourceSlice", pool, spec={
            "driver": driver, "pool": {"name": pool, "generation": 1, "resourceSliceCount": 1}, "devices": devices, **reach}))

    def gpu(self, index):
        pick = self.rng.choice
        attributes = {"model": {"string": pick(["a100", "t4", "h100"])}, "index": {"int": index},
                      "shared": {"bool": pick([True, False])},
                      "driverVersion": {"version": pick(["535.1.2", "550.0.0-beta", "550.0.0", "560.3.1+x"])}}
        if self.rng.random() < 0.8:
            attributes[f"{GPUS}/root"] = {"string": pick("xy")}
        return {"name": f"gpu-{index}", "attributes": attributes,
                "capacity": {"memory": {"value": pick(["16Gi", "40Gi", "80Gi"])}}}

    def choice(self, may_take_all):
        rng = self.rng
        if rng.random() < 0.12:
            return {"deviceClassName": rng.choice(["nic"] * 5 + ["no-such-class"])}
        selectors = selecting(*rng.sample(SELECTORS, rng.choice([0, 1, 1, 2])))
        if may_take_all and rng.random() < 0.15:
            return {"deviceClassName": "gpu", "selectors": selectors, "allocationMode": "All"}
        return {"deviceClassName": "gpu", "selectors": selectors, "count": rng.choice([1, 1, 1, 2, 3])}

    def claim_spec(self):
        rng = self.rng
        if rng.random() < 0.04:
            failing = {"deviceClassName": "gpu", "selectors": selecting(f"{A}.absent")}
            return {"devices": {"requests": [{"name": "r0", "exactly": failing}]}}
        names = [f"r{index}" for index in range(rng.choice([1, 1, 2]))]
        # With a constraint, a request for all devices is an error that names whichever node was tried first.
        constraints = [{"matchAttribute": f"{GPUS}/{rng.choice(['root', 'model'])}", "requests": rng.choice([[], names[:1]])}
                       for _ in range(rng.random() < 0.3)]
        requests = [{"name": name, "exactly": self.choice(not constraints)} if rng.random() < 0.7 else
                    {"name": name, "firstAvailable": [{"name": f"s{index}", **self.choice(not constraints and not index)}
                                                      for index in range(rng.choice([2, 2, 3]))]}
                    for name in names]
        return {"devices": {"requests": requests, "constraints": constraints}}

    def attach(self, pod):
        namespace, names = pod["metadata"]["namespace"], set()
        for _ in range(self.rng.choice([1, 1, 1, 2])):
            shared = [name for owner, name in self.claims if owner == namespace]
            if not shared or self.rng.random() < 0.75:
                shared = [f"devices-{len(self.claims)}"]
                self.claims.append((namespace, shared[0]))
                self.objects.append(make(RESOURCE, "ResourceClaim", shared[0], namespace, spec=self.claim_spec()))
            names.add(self.rng.choice(shared))
        pod["spec"]["resourceClaims"] = [{"name": name, "resourceClaimName": name} for name in sorted(names)]
