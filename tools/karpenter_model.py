"""A model of Karpenter's provisioning and consolidation, written from its source and documentation. It is not Karpenter.

It has one on-demand pool, and knows a zone spread of skew 1 and one pod for each host. Pods go where its own simulation puts
them, which flatters it, since kube-scheduler would scatter them. It has no budgets and no time limits.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from small_problems import POD_SLOTS, ZONES, App, Size

MOST_NODES_AT_ONCE = 100


@dataclass
class Claim:
    """A node, or a NodeClaim that may still become any of its sizes."""
    sizes: list[Size]
    zone: str
    pods: list[App] = field(default_factory=list)
    millicores: int = 0
    mebibytes: int = 0

    def cents(self) -> int:
        return min(size.cents for size in self.sizes)

    def take(self, app: App) -> bool:
        holding = [size for size in self.sizes if size.millicores >= self.millicores + app.millicores
                   and size.mebibytes >= self.mebibytes + app.mebibytes]
        if not holding or len(self.pods) == POD_SLOTS or ("one-per-host" in app.rule and app in self.pods):
            return False
        self.sizes, self.pods = holding, [*self.pods, app]
        self.millicores += app.millicores
        self.mebibytes += app.mebibytes
        return True


def simulate(pods: list[App], nodes: list[Claim], sizes: list[Size]) -> tuple[list[Claim], list[Claim]]:
    """Each pod, the largest first, goes to a node, else to the claim with the fewest pods, else to a new claim.

    Price plays no part. Returns the nodes with their new pods, and the claims.
    """
    nodes = [Claim(node.sizes, node.zone, node.pods, node.millicores, node.mebibytes) for node in nodes]
    claims: list[Claim] = []
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for node in nodes:
        for app in node.pods:
            counts[app.name][node.zone] += 1
    for app in sorted(pods, key=lambda app: (-app.millicores, -app.mebibytes)):
        fewest = min(counts[app.name][zone] for zone in ZONES)
        zones = [zone for zone in ZONES if "spread" not in app.rule or counts[app.name][zone] == fewest]
        claims.sort(key=lambda claim: len(claim.pods))
        home = next((each for each in (*nodes, *claims) if each.zone in zones and each.take(app)), None)
        if home is None:
            claims.append(home := Claim(sizes, zones[len(claims) % len(zones)]))
            home.take(app)
        counts[app.name][home.zone] += 1
    return nodes, claims


def launched(claim: Claim) -> Claim:
    claim.sizes = [min(claim.sizes, key=lambda size: size.cents)]
    return claim


def provision(apps: list[App], sizes: list[Size]) -> list[Claim]:
    return [launched(claim) for claim in simulate([app for app in apps for _ in range(app.replicas)], [], sizes)[1]]


def without(leaving: list[Claim], nodes: list[Claim], sizes: list[Size]) -> list[Claim] | None:
    """The cluster after these nodes have given way to at most one cheaper node, if they can."""
    gone = set(map(id, leaving))
    staying, claims = simulate([app for node in leaving for app in node.pods],
                               [node for node in nodes if id(node) not in gone], sizes)
    if not claims:
        return staying
    # Where a size that leaves is among the options, the new node must be cheaper than that one.
    dearest = min([sum(node.cents() for node in leaving),
                   *(node.cents() for node in leaving if node.sizes[0] in claims[0].sizes)])
    return [*staying, launched(claims[0])] if len(claims) == 1 and claims[0].cents() < dearest else None


def consolidate(nodes: list[Claim], sizes: list[Size]) -> tuple[list[Claim], int]:
    """Tries the longest run of the best candidates, then each alone, until neither helps. Also returns the evictions."""
    evictions = 0
    while True:
        candidates = sorted(nodes, key=lambda node: -node.cents() / (1 + len(node.pods)))
        step: tuple[list[Claim], list[Claim]] | None = None
        least, most = 2, min(len(candidates), MOST_NODES_AT_ONCE)
        while least <= most:
            count = (least + most) // 2
            if (after := without(candidates[:count], nodes, sizes)) is None:
                most = count - 1
            else:
                step, least = (candidates[:count], after), count + 1
        step = step or next((([node], after) for node in candidates
                             if (after := without([node], nodes, sizes)) is not None), None)
        if step is None:
            return nodes, evictions
        evictions += sum(len(node.pods) for node in step[0])
        nodes = step[1]
