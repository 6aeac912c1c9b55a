"""Random pod specs that mix every placement rule."""

from product import make

HOST, ZONE, RACK = "kubernetes.io/hostname", "topology.kubernetes.io/zone", "example.com/rack"
GPU = "example.com/gpu"
ZONES = ["a", "b", "c"]
APPS = ["web", "db", "cache"]
NAMESPACES = ["red", "green", "limited"]
IMAGES = ["small", "big:1", "registry.example.com:5000/huge", "absent"]
TAINT_KEYS = ["dedicated", "spot"]
EFFECTS = ["NoSchedule", "PreferNoSchedule", "PreferNoSchedule", "NoExecute"]
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def expression(key, operator, *values):
    return {"key": key, "operator": operator, **({"values": list(values)} if values else {})}


class RandomPods:
    def __init__(self, rng, node_names):
        self.rng = rng
        self.node_names = node_names

    def chance(self, probability):
        return self.rng.random() < probability

    def some(self, make_one, most=2):
        return [make_one() for _ in range(self.rng.randint(1, most))]

    def maybe(self, **options):
        """A dict with each (probability, maker) option that comes up."""
        return {key: make_one() for key, (probability, make_one) in options.items() if self.chance(probability)}

    def pick(self, *options):
        return lambda: self.rng.choice(options)

    def selector(self, app):
        other = self.rng.choice(APPS)
        return self.rng.choice([
            *[{"matchLabels": {"app": app}}] * 6, *[{"matchLabels": {"app": other}}] * 2, {}, None,
            {"matchExpressions": [expression("app", "In", app, other)]},
            {"matchExpressions": [expression("app", "NotIn", other)]},
            {"matchExpressions": [expression("tier", "Exists")]},
            {"matchLabels": {"app": app}, "matchExpressions": [expression("tier", "DoesNotExist")]}])

    def selecting(self, app, key_fields):
        selector = self.selector(app)
        if selector is None:
            return {}
        return {"labelSelector": selector, **({self.rng.choice(key_fields): ["rev"]} if self.chance(0.2) else {})}

    def affinity_term(self, app):
        namespaces = self.pick({}, {"matchLabels": {"team": "one"}},
                               {"matchLabels": {"kubernetes.io/metadata.name": "green"}},
                               {"matchExpressions": [expression("team", "NotIn", "one")]})
        return {"topologyKey": self.rng.choice([HOST, HOST, ZONE, RACK]),
                **self.selecting(app, ["matchLabelKeys", "mismatchLabelKeys"]),
                **self.maybe(namespaces=(0.15, lambda: self.rng.sample(NAMESPACES, 2)),
                             namespaceSelector=(0.2, namespaces))}

    def pod_affinity(self, app, required):
        def weighted():
            return {"weight": self.rng.randint(1, 100), "podAffinityTerm": self.affinity_term(app)}
        return self.maybe(**{REQUIRED: (required, lambda: self.some(lambda: self.affinity_term(app))),
                             PREFERRED: (0.2, lambda: self.some(weighted, 3))})

    def node_term(self):
        requirement = self.pick(
            expression(ZONE, "In", *self.rng.sample(ZONES, 2)), expression(ZONE, "NotIn", "a"),
            expression(RACK, "Exists"), expression("disk", "DoesNotExist"),
            expression("generation", "Gt", "2"), expression("generation", "Lt", "4"))

        def named():
            return expression("metadata.name", self.rng.choice(["In", "In", "NotIn"]), self.rng.choice(self.node_names))
        return self.maybe(matchExpressions=(0.8, lambda: self.some(requirement)),
                          matchFields=(0.25, lambda: self.some(named)))

    def node_affinity(self):
        def weighted():
            return {"weight": self.rng.randint(1, 100), "preference": self.node_term()}
        return self.maybe(**{REQUIRED: (0.2, lambda: {"nodeSelectorTerms": self.some(self.node_term)}),
                             PREFERRED: (0.25, lambda: self.some(weighted, 3))})

    def spread(self, app):
        kinds = [(key, when) for key in (HOST, ZONE, RACK) for when in ("DoNotSchedule", "ScheduleAnyway")]
        policy = (0.3, self.pick("Honor", "Ignore"))
        return [{"topologyKey": key, "whenUnsatisfiable": when, "maxSkew": self.rng.choice([1, 1, 1, 2, 4]),
                 **self.selecting(app, ["matchLabelKeys"]),
                 **self.maybe(nodeAffinityPolicy=policy, nodeTaintsPolicy=policy,
                              minDomains=(0.3 if when == "DoNotSchedule" else 0, self.pick(2, 3, 5)))}
                for key, when in self.rng.sample(kinds, self.rng.randint(1, 3))]

    def toleration(self):
        key = self.rng.choice([*TAINT_KEYS, "node.kubernetes.io/unschedulable"])
        return {**self.rng.choice([{"key": key, "operator": "Exists"}, {"key": key, "value": "x"},
                                   {"operator": "Exists"}]),
                **self.maybe(effect=(0.5, self.pick(*EFFECTS)))}

    def resources(self):
        amounts = self.maybe(cpu=(0.75, self.pick("0", "50m", "250m", "0.3333", "700m", "1", "2500m")),
                             memory=(0.7, self.pick("0", "500m", "64Mi", "333M", "1Gi", "1.5Gi", "3e9")),
                             **{"ephemeral-storage": (0.1, self.pick("1Gi", "8Gi"))})
        resources = {"limits" if self.chance(0.2) else "requests": amounts}
        if self.chance(0.08):
            resources.setdefault("limits", {})[GPU] = self.rng.choice("12")
        return resources

    def container(self, name, ports):
        container = {"name": name, "image": self.rng.choice(IMAGES), "resources": self.resources()}
        if ports and self.chance(0.1):
            port = ports.pop()
            container["ports"] = [{"containerPort": port, "hostPort": port, **self.maybe(
                protocol=(0.2, self.pick("UDP")), hostIP=(0.4, self.pick("127.0.0.1", "127.0.0.2", "0.0.0.0")))}]
        return container

    def containers(self, with_ports):
        ports = [81, 80] if with_ports else []
        spec = {"containers": [self.container(f"main-{i}", ports) for i in range(self.rng.choice([1, 1, 2]))]}
        if self.chance(0.25):
            spec["initContainers"] = [
                {**self.container(f"init-{i}", ports), **self.maybe(restartPolicy=(0.5, self.pick("Always")))}
                for i in range(self.rng.randint(1, 3))]
        elif self.chance(0.1):
            spec["containers"][0]["resources"] = self.rng.choice([{}, {"requests": {"cpu": "100m"}}])
            del spec["containers"][1:]
            spec["resources"] = self.rng.choice([{"requests": {"cpu": "1"}}, {"limits": {"cpu": "2", "memory": "1Gi"}},
                                                 {"requests": {"memory": "2Gi"}}])
        return spec

    def pod(self, name, with_ports=True, required=0.15):
        app = self.rng.choice(APPS)
        namespace = self.rng.choice(["red", "red", "red", "red", *NAMESPACES])
        labels = {"app": app, **self.maybe(rev=(0.7, self.pick("1", "2")), tier=(0.3, self.pick("front")))}
        spec = {**self.containers(with_ports),
                "affinity": {"nodeAffinity": self.node_affinity(), "podAffinity": self.pod_affinity(app, required),
                             "podAntiAffinity": self.pod_affinity(app, required)},
                **self.maybe(nodeSelector=(0.1, self.pick({"disk": "ssd"}, {ZONE: "b"})),
                             tolerations=(0.45, lambda: self.some(self.toleration)),
                             topologySpreadConstraints=(0.45, lambda: self.spread(app)),
                             priorityClassName=(0.55, self.pick("low", "medium", "high", "high", "polite")),
                             runtimeClassName=(0.06, self.pick("sandbox")))}
        if "resources" in spec and namespace == "limited":
            namespace = "green"  # The LimitRange's defaults could exceed the pod-level resources.
        pod = make("v1", "Pod", name, namespace, labels, spec=spec)
        if self.chance(0.4):
            pod["metadata"]["ownerReferences"] = [{
                "apiVersion": "apps/v1", "kind": "StatefulSet" if app == "db" else "ReplicaSet", "name": app,
                "uid": "unchecked", "controller": True}]
        return pod
