"""A baseline that grows one node group per round, in the manner of Cluster Autoscaler's estimator.

Each round it fills new nodes of each group, taken alone, with the pending pods, largest first. It buys
the group that places the most CPU for the money, and then lets pods use whatever room exists.
"""

from dataclasses import dataclass, field

from small_problems import ZONES, App, Size


@dataclass
class Machine:
    zone: str
    millicores: int
    mebibytes: int
    apps: set[str] = field(default_factory=set)


Counts = dict[str, dict[str, int]]  # by app, then zone


def place(app: App, counts: dict[str, int], machine: Machine) -> bool:
    if (sum(counts.values()) == app.replicas or counts[machine.zone] > min(counts.values()) or app.name in machine.apps
            or app.millicores > machine.millicores or app.mebibytes > machine.mebibytes):
        return False
    counts[machine.zone] += 1
    machine.millicores -= app.millicores
    machine.mebibytes -= app.mebibytes
    machine.apps.add(app.name)
    return True


def estimate(apps: list[App], counts: Counts, size: Size, zone: str) -> tuple[float, int]:
    """The CPU placed per cent, and the nodes that it takes."""
    machines: list[Machine] = []
    placed = 0
    for app in apps:
        trial = dict(counts[app.name])
        # The skew allows one more pod of each app in a zone, and no second until the other zones follow.
        if any(place(app, trial, machine) for machine in machines):
            placed += app.millicores
        elif place(app, trial, fresh := Machine(zone, size.millicores, size.mebibytes)):
            machines.append(fresh)
            placed += app.millicores
    return (placed / (len(machines) * size.cents) if machines else 0), len(machines)


def grow_one_group_at_a_time(apps: list[App], sizes: list[Size]) -> tuple[int, float, int]:
    """For apps with zone spread of skew 1 and one pod per host. Returns nodes, hourly cost and rounds."""
    apps = sorted(apps, key=lambda app: -app.millicores)
    counts: Counts = {app.name: dict.fromkeys(ZONES, 0) for app in apps}
    open_machines: list[Machine] = []
    nodes = cents = rounds = 0
    while waiting := [app for app in apps if sum(counts[app.name].values()) < app.replicas]:
        (_, count), size, zone = max(((estimate(waiting, counts, size, zone), size, zone) for size in sizes for zone in ZONES),
                                     key=lambda option: option[0])
        open_machines += [Machine(zone, size.millicores, size.mebibytes) for _ in range(count)]
        nodes, cents, rounds = nodes + count, cents + count * size.cents, rounds + 1
        for app in waiting:
            while any(place(app, counts[app.name], machine) for machine in open_machines):
                pass
        open_machines = [machine for machine in open_machines if machine.millicores >= waiting[-1].millicores]
    return nodes, cents / 100, rounds
