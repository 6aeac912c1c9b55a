"""What a pod costs to place, by its rules and by the size of the cluster."""

import subprocess
from pathlib import Path

from control_plane import Object
from generated_cluster import RULES, generate_cluster, write_list
from measure import Scoreboard, kube_scheduler_microseconds_per_pod, measure_plan, measure_plans

PLOT = Path(__file__).parent.parent / "docs" / "cost-by-size.svg"


def beside_kube_scheduler(scratch: Path, board: Scoreboard) -> None:
    print("Per pod, on 1,000 nodes with 5,000 running and 500 pending pods with mixed rules")
    items = generate_cluster(1000, 5000, 500, "mixed")
    theirs = kube_scheduler_microseconds_per_pod(items)
    ours = measure_plan(write_list(items, scratch), repeats=15).microseconds_per_pod
    board.report(f"kube-scheduler {theirs:.0f} µs, kubestow {ours:.2f} µs: {theirs / ours:.0f} times", "3,000 times",
                 theirs / ours >= 3000)


def with_own_shapes(items: list[Object]) -> list[Object]:
    """Each pending pod gets a label and a memory request that no other has."""
    def unlike_any_other(pod: Object, number: int) -> Object:
        (container,) = pod["spec"]["containers"]
        requests = container["resources"]["requests"]
        memory = int(requests["memory"].removesuffix("Mi")) * 2**20 + number
        return {**pod, "metadata": {**pod["metadata"], "labels": {**pod["metadata"]["labels"], "id": str(number)}},
                "spec": {**pod["spec"], "containers": [{**container, "resources": {"requests": {**requests, "memory": memory}}}]}}

    return [unlike_any_other(item, number) if item["kind"] == "Pod" and "nodeName" not in item["spec"] else item
            for number, item in enumerate(items)]


def cost_of_rules(scratch: Path, board: Scoreboard) -> None:
    print("On 5,000 nodes with 150,000 running and 10,000 pending pods")
    kinds = (*RULES, "affinity", "mixed")
    paths = []
    for rules in kinds:
        items = generate_cluster(5000, 150_000, 10_000, rules)
        paths.append(write_list(items, scratch.with_stem(rules)))
        paths.append(write_list(with_own_shapes(items), scratch.with_stem(rules + "-own")))
    runs = measure_plans(paths)
    plain = runs[0].fastest_per_pod
    for rules, run, own in zip(kinds, runs[::2], runs[1::2]):
        each, alone = run.fastest_per_pod, own.fastest_per_pod
        board.report(f"{rules:14} {each:4.1f} µs per pod ({each / plain:.2f} times plain), whole command {run.seconds:.2f} s, "
                     f"{run.megabytes:.0f} MB", "1.5 times or 2 µs more", each <= max(1.5 * plain, plain + 2))
        board.report(f"{'':14} {alone:4.1f} µs with a shape each ({alone / each:.1f} times)", "10 times", alone <= 10 * each)


def more_running_pods(scratch: Path, board: Scoreboard) -> None:
    print("The same 10,000 pending pods with mixed rules on 5,000 nodes, beside 15,000 and 150,000 running ones")
    items = generate_cluster(5000, 150_000, 10_000, "mixed")
    paths = [write_list(items[:5000 + running] + items[-10_000:], scratch.with_stem(str(running)))
             for running in (15_000, 150_000)]
    few, many = (run.fastest_per_pod for run in measure_plans(paths, repeats=11))
    board.report(f"{few:.2f} and {many:.2f} µs per pod: {many / few - 1:+.0%}", "within 20%", abs(many / few - 1) <= 0.2)


def huge_cluster(scratch: Path, board: Scoreboard) -> None:
    print("On 50,000 nodes with 1,000,000 running and 100,000 pending pods with mixed rules")
    run = measure_plan(write_list(generate_cluster(50_000, 1_000_000, 100_000, "mixed"), scratch), repeats=3)
    board.report(f"{scratch.stat().st_size / 1e6:.0f} MB of JSON: {run.seconds:.1f} s, {run.megabytes:.0f} MB, "
                 f"{run.microseconds_per_pod:.1f} µs per pod", "15 s, 3 GB", run.seconds < 15 and run.megabytes < 3000)


def cost_by_size(scratch: Path, _: Scoreboard) -> None:
    print(f"Microseconds per pod, without rules and with mixed ones, for 10 running and 2 pending pods per node; see {PLOT.name}")
    rows = ""
    for nodes in (200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000):
        costs = [measure_plan(write_list(generate_cluster(nodes, 10 * nodes, 2 * nodes, rules), scratch), repeats=3)
                 for rules in ("plain", "mixed")]
        rows += f"{nodes:7} {costs[0].fastest_per_pod:6.2f} {costs[1].fastest_per_pod:6.2f}\n"
    print(rows, end="")
    subprocess.run(["gnuplot"], check=True, text=True, input=f"""$costs << END\n{rows}END
        set terminal svg size 640,360 font "sans,14" background "white"
        set output "{PLOT}"
        set logscale xy; set grid; set key top left; set xrange [150:60000]
        set xtics (200, 1000, 5000, 20000, 50000); set ytics (0.5, 1, 2, 5, 10, 20, 50); set yrange [0.5:50]
        set xlabel "Nodes"; set ylabel "Microseconds per pod"
        plot $costs using 1:2 with linespoints pt 7 title "No rules", "" using 1:3 with linespoints pt 4 dt 2 title "Mixed rules"
        """)
