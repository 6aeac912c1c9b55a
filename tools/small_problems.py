"""Small node-planning problems with zone rules, and their exact answers from CBC."""

import itertools
import math
import random
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from control_plane import Object
from generated_cluster import HOST, ZONE

ZONES = ["zone-a", "zone-b", "zone-c"]
POD_SLOTS = 110


@dataclass(frozen=True)
class App:
    name: str
    replicas: int
    millicores: int
    mebibytes: int
    rule: str  # "none", "spread", "one-per-zone", "one-per-host" or a zone's name


@dataclass(frozen=True)
class Size:
    name: str
    millicores: int
    mebibytes: int
    cents: int


@dataclass
class Problem:
    apps: list[App]
    sizes: list[Size]  # each is on offer in every zone


def generate_problem(seed: int) -> Problem:
    rng = random.Random(seed)
    sizes = []
    for cores in rng.sample([2, 4, 8, 16], 3):
        gibibytes = cores * rng.choice([2, 4, 8])
        cents = round((3 * cores + 0.4 * gibibytes) * rng.uniform(0.85, 1.15))
        sizes.append(Size(f"size-{cores}", 1000 * cores - 100, 1024 * gibibytes - 512, cents))
    apps = []
    for index in range(rng.randint(3, 5)):
        rule = "spread" if index == 0 else rng.choice(["none", "spread", "one-per-zone", "one-per-host", rng.choice(ZONES)])
        replicas = rng.randint(2, 3) if rule == "one-per-zone" else rng.randint(2, 8)
        apps.append(App(f"app-{index}", replicas, rng.randrange(200, 3100, 100), 256 * rng.randint(1, 24), rule))
    return Problem(apps, sizes)


def pod_spec(app: App) -> Object:
    requests = {"cpu": f"{app.millicores}m", "memory": f"{app.mebibytes}Mi"}
    spec: Object = {"containers": [{"name": "main", "image": "pause", "resources": {"requests": requests}}]}
    own = {"labelSelector": {"matchLabels": {"app": app.name}}, "topologyKey": HOST if app.rule == "one-per-host" else ZONE}
    if app.rule == "spread":
        spec["topologySpreadConstraints"] = [{**own, "maxSkew": 1, "minDomains": 3, "whenUnsatisfiable": "DoNotSchedule"}]
    elif app.rule.startswith("one-per-"):
        spec["affinity"] = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [own]}}
    elif app.rule in ZONES:
        spec["nodeSelector"] = {ZONE: app.rule}
    return spec


def allocatable(size: Size) -> Object:
    return {"cpu": f"{size.millicores}m", "memory": f"{size.mebibytes}Mi", "pods": str(POD_SLOTS)}


def replica_set(app: App) -> Object:
    return {"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": {"name": app.name, "namespace": "default"},
            "spec": {"replicas": app.replicas, "selector": {"matchLabels": {"app": app.name}},
                     "template": {"metadata": {"labels": {"app": app.name}}, "spec": pod_spec(app)}}}


def node_group(name: str, size: Size, zones: list[str]) -> Object:
    return {"apiVersion": "kubestow.dev/v1", "kind": "NodeGroup", "metadata": {"name": name},
            "spec": {"zones": zones, "allocatable": allocatable(size), "hourlyCost": size.cents / 100}}


def manifests(problem: Problem) -> list[Object]:
    return [*(node_group(size.name, size, ZONES) for size in problem.sizes), *map(replica_set, problem.apps)]


def copies(app: App, size: Size, zone: str) -> int:
    if app.rule in ZONES and app.rule != zone:
        return 0
    most = 1 if app.rule.startswith("one-per-") else POD_SLOTS
    return min(most, size.millicores // app.millicores, size.mebibytes // app.mebibytes)


def full_nodes(apps: list[App], size: Size, zone: str) -> Iterator[tuple[int, ...]]:
    """Every way to fill one node so that no further pod fits."""
    limits = [min(copies(app, size, zone), app.replicas) for app in apps]
    for counts in itertools.product(*(range(limit + 1) for limit in limits)):
        millicores = size.millicores - sum(count * app.millicores for count, app in zip(counts, apps))
        mebibytes = size.mebibytes - sum(count * app.mebibytes for count, app in zip(counts, apps))
        if min(millicores, mebibytes) >= 0 and not any(
                count < limit and app.millicores <= millicores and app.mebibytes <= mebibytes
                for count, limit, app in zip(counts, limits, apps)):
            yield counts


def solve(costs: dict[str, float], rows: list[str], integers: list[str]) -> dict[str, float]:
    """Minimises with CBC. Returns the variables that are not zero."""
    objective = "\n".join(f" + {cost} {name}" for name, cost in costs.items())
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.lp").write_text(
            "\n".join(["Minimize", objective, "Subject To", *rows, "General", *integers, "End", ""]))
        subprocess.run(["cbc", "model.lp", "preprocess", "off", "seconds", "120", "solve", "solution", "answer"],
                       cwd=folder, check=True, capture_output=True)
        status, *lines = Path(folder, "answer").read_text().splitlines()
    if not status.startswith("Optimal"):
        raise RuntimeError(f"CBC: {status}")
    return {line.split()[1]: float(line.split()[2]) for line in lines}


def exact_optimum(problem: Problem) -> tuple[int, int]:
    """The least cost in cents, and the fewest nodes at that cost."""
    nodes = [(size, zone, counts) for size in problem.sizes for zone in ZONES
             for counts in full_nodes(problem.apps, size, zone)]
    rows, integers = [], [f"n{index}" for index in range(len(nodes))]
    for a, app in enumerate(problem.apps):
        shares = [f"s{a}_{z}" for z in range(len(ZONES))]
        integers += shares
        rows.append(f"{' + '.join(shares)} = {app.replicas}")
        for share, zone in zip(shares, ZONES):
            room = "\n".join(f" - {counts[a]} n{index}" for index, (_, where, counts) in enumerate(nodes)
                             if where == zone and counts[a])
            rows.append(f"{share} {room} <= 0")
            if app.rule == "one-per-zone":
                rows.append(f"{share} <= 1")
        if app.rule == "spread":
            rows += [f"{high} - {low} <= 1" for high, low in itertools.permutations(shares, 2)]
    # Totals give CBC something better to branch on than single patterns, of which many are alike.
    for s, size in enumerate(problem.sizes):
        for z, zone in enumerate(ZONES):
            members = "\n".join(f" - n{index}" for index, node in enumerate(nodes) if node[:2] == (size, zone))
            rows.append(f"t{s}_{z} {members} = 0")
            integers.append(f"t{s}_{z}")
        rows.append(f"t{s} - t{s}_0 - t{s}_1 - t{s}_2 = 0")
        integers.append(f"t{s}")
    answer = solve({f"t{s}": 1000 * size.cents + 1 for s, size in enumerate(problem.sizes)}, rows, integers)
    bought = [(size, round(answer.get(f"t{s}", 0))) for s, size in enumerate(problem.sizes)]
    return sum(size.cents * count for size, count in bought), sum(count for _, count in bought)


def relaxed_optimum(problem: Problem) -> int:
    """In cents, the bound of docs/node-groups.md for a cluster without nodes."""
    offers = list(itertools.product(problem.sizes, ZONES))
    apps = list(enumerate(problem.apps))
    rows = [f"{' + '.join(f'x{a}_{o}' for o in range(len(offers)))} = {app.replicas}" for a, app in apps]
    for o, (size, zone) in enumerate(offers):
        rows.append(f"{' + '.join(f'{app.millicores} x{a}_{o}' for a, app in apps)} - {size.millicores} y{o} <= 0")
        rows.append(f"{' + '.join(f'{app.mebibytes} x{a}_{o}' for a, app in apps)} - {size.mebibytes} y{o} <= 0")
        rows.append(f"{' + '.join(f'x{a}_{o}' for a, _ in apps)} - {POD_SLOTS} y{o} <= 0")
        rows += [f"x{a}_{o} - {copies(app, size, zone)} y{o} <= 0" for a, app in apps]
    answer = solve({f"y{o}": size.cents for o, (size, _) in enumerate(offers)}, rows, [])
    step = math.gcd(*(size.cents for size in problem.sizes))
    least = sum(size.cents * answer.get(f"y{o}", 0) for o, (size, _) in enumerate(offers))
    return step * math.ceil(least / step - 1e-4)
