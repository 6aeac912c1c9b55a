"""Runs the modules of tests/system side by side, each in a process of its own.

They spend most of their time waiting for a control plane, and each starts its own on free ports.
"""

import argparse
import os
import sys
import time
import unittest
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from multiprocessing import get_context
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "tests/system"
# These start first, so that no process is left alone with a long module at the end.
LONGEST = ["test_safe_evictions", "test_scale_down", "test_fixes", "test_decisions", "test_scaling_faults", "test_migration",
           "test_scale_up"]
# Their Leases last a few seconds, and would be lost to a busy processor.
ALONE = ["test_faults"]


def run_module(name: str) -> tuple[str, Counter[str]]:
    """What the module printed, and how many of its tests passed, failed and were skipped."""
    sys.path.insert(0, str(FOLDER))
    output, start = StringIO(), time.monotonic()
    with redirect_stdout(output), redirect_stderr(output):
        result = unittest.TextTestRunner(output).run(unittest.defaultTestLoader.loadTestsFromName(name))
    failed = len(result.failures) + len(result.errors) + len(result.unexpectedSuccesses)
    counts = Counter(passed=max(0, result.testsRun - failed - len(result.skipped)), failed=failed, skipped=len(result.skipped))
    return f"== {name}, in {time.monotonic() - start:.0f} s\n{output.getvalue()}", counts


def run_modules(names: list[str], processes: int) -> Counter[str]:
    total: Counter[str] = Counter()
    with ProcessPoolExecutor(processes, get_context("spawn"), max_tasks_per_child=1) as pool:
        for done in as_completed([pool.submit(run_module, name) for name in names]):
            text, counts = done.result()
            print(text, flush=True)
            total.update(counts)
    return total


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", metavar="MODULE", help="such as test_cli; default: all")
    parser.add_argument("--processes", type=int, default=min(2 * len(os.sched_getaffinity(0)), 8))
    options = parser.parse_args()
    names = options.modules or sorted(path.stem for path in FOLDER.glob("test_*.py"))
    names.sort(key=lambda name: LONGEST.index(name) if name in LONGEST else len(LONGEST))
    total = run_modules([name for name in names if name not in ALONE], options.processes)
    total.update(run_modules([name for name in names if name in ALONE], 1))
    print(f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")
    return 1 if total["failed"] or not total["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
