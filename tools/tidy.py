"""Runs clang-tidy on each file of a compilation database, unless it has passed on the same inputs before.

A pass is remembered by a hash of clang-tidy's version, its configuration, the compiler's flags, and the text of every file
that the compiler reads. The hash leaves out the checkout's own path, so a new clone gains from an old one.
"""

import argparse
import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def files_read(command: list[str], folder: str) -> list[Path]:
    """The source and all headers of one compiler command."""
    at = command.index("-o")
    rule = subprocess.run([*command[:at], *command[at + 2:], "-M"], cwd=folder, check=True, capture_output=True, text=True).stdout
    return [Path(folder, name) for name in shlex.split(rule.replace("\\\n", " "))[1:]]


@functools.cache
def digest_of(path: Path, root: Path) -> bytes:
    return hashlib.sha256(path.read_bytes().replace(bytes(root), b"")).digest()


def key_of(entry: dict[str, str], root: Path, version: str) -> str:
    key = hashlib.sha256((version + entry["command"].replace(str(root), "")).encode())
    for path in [root / ".clang-tidy", *files_read(shlex.split(entry["command"]), entry["directory"])]:
        key.update(digest_of(path, root))
    return key.hexdigest()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of compile_commands.json")
    parser.add_argument("passes", type=Path, help="the folder in which passes are remembered")
    options = parser.parse_args()
    options.passes.mkdir(parents=True, exist_ok=True)
    version = subprocess.run(["clang-tidy", "--version"], check=True, capture_output=True, text=True).stdout

    def lint(entry: dict[str, str]) -> str:
        record = options.passes / key_of(entry, Path.cwd(), version)
        if record.exists():
            return "unchanged"
        result = subprocess.run(["clang-tidy", "-p", options.build, "--quiet", entry["file"]], capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout + result.stderr, flush=True)
            return "failed"
        record.touch()
        return "checked"

    # The tests are listed last and take longest, so the list is worked through from its end.
    entries = json.loads((options.build / "compile_commands.json").read_text())[::-1]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lint, entries))
    print("clang-tidy:", ", ".join(f"{results.count(word)} {word}" for word in ("checked", "unchanged", "failed")))
    return 1 if "failed" in results else 0


if __name__ == "__main__":
    sys.exit(main())
