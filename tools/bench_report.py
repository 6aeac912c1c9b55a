"""How long the HTML report of a large cluster takes to open, and to answer a click."""

import os
import statistics
import subprocess
from pathlib import Path

from browser import open_chromium
from generated_cluster import generate_cluster, write_list
from measure import REPEATS, Scoreboard

# Each answers with the milliseconds until the frame after its own, by which time the change has been painted.
AFTER_PAINT = "requestAnimationFrame(() => requestAnimationFrame(() => arguments[0](performance.now() - start)));"
OPENING = "const start = 0;" + AFTER_PAINT
PICKING = "const start = performance.now(); document.querySelector('#workloads .workload').click();" + AFTER_PAINT


def large_report(scratch: Path, board: Scoreboard) -> None:
    print("The report of a plan for 5,000 nodes, 150,000 running and 10,000 pending pods, in headless Chromium")
    page = scratch.with_suffix(".html")
    items = generate_cluster(5000, 150_000, 10_000, "mixed")
    # Pods without an owner would be shown as one workload.
    for metadata in (item["metadata"] for item in items if item["kind"] == "Pod"):
        metadata["ownerReferences"] = [{"apiVersion": "batch/v1", "kind": "Job", "name": metadata["labels"]["app"],
                                        "uid": metadata["labels"]["app"], "controller": True}]
    write_list(items, scratch)
    page.write_bytes(subprocess.run([os.environ["KUBESTOW"], "plan", "-f", scratch, "-o", "html"], stdout=subprocess.PIPE).stdout)
    opening, picking = [], []
    with open_chromium() as browser:
        for _ in range(REPEATS):
            browser.get(page.as_uri())
            opening.append(browser.execute_async_script(OPENING))
            picking.append(browser.execute_async_script(PICKING))
    opened, picked = statistics.median(opening), statistics.median(picking)
    board.report(f"{page.stat().st_size / 1e6:.1f} MB, opens in {opened:.0f} ms, lights a workload in {picked:.0f} ms",
                 "2 s, 200 ms", opened < 2000 and picked < 200)
