"""Judges what a real run has done, without kubestow, and holds a verdict to that."""

from generated_cluster import ZONE
from live_cluster import node_of


def keeps_spread(workload_spec, running, labels_by_node):
    constraints = workload_spec["template"]["spec"].get("topologySpreadConstraints")
    if not constraints:
        return len(running) == 1 or len({labels_by_node[node_of(pod)][ZONE] for pod in running}) > 1
    key = constraints[0]["topologyKey"]
    counts = [sum(labels_by_node[node_of(pod)][key] == domain for pod in running)
              for domain in {labels[key] for labels in labels_by_node.values()}]
    return max(counts) - min(counts) <= constraints[0]["maxSkew"]


def compare_verdict(verdict, real, tally):
    """Counts the comparison, and returns a list with the contradiction if there is one. `real` is None if it cannot be judged."""
    tally[f"{verdict['holds']}, was {real}"] += 1
    if "runs" in verdict and real is not None:
        share = verdict["runs"]["held"] / verdict["runs"]["total"]
        tally[f"odds of {'all' if share == 1 else 'none' if share == 0 else 'some'}, was {real}"] += 1
    if real is {"always": False, "never": True}.get(verdict["holds"], ...):
        return [f"{verdict['workload']} {verdict['property']}: {verdict['holds']} by {verdict['basis']}, but was {real}"]
    return []
