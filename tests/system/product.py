"""Runs the kubestow binary."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run(*arguments, **options):
    return subprocess.run([os.environ["KUBESTOW"], *arguments], capture_output=True, text=True, **options)


def kubestow(*arguments, objects=None, text=None):
    """The JSON output of a command that reads `objects` or `text` from standard input."""
    if objects is not None:
        text = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    result = run(*arguments, "-f", "-", "-o", "json", input=text)
    assert result.returncode in (0, 1), result.stderr
    return json.loads(result.stdout)


def make(api_version, kind, name, namespace=None, labels=None, **fields):
    metadata = {"name": name}
    if namespace:
        metadata["namespace"] = namespace
    if labels:
        metadata["labels"] = labels
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}
