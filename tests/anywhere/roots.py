"""Minimal Debian systems from mmdebstrap. Each is made once, and kept until its file is deleted."""

import os
import subprocess
from pathlib import Path

# The modules for name lookup are built for the system's own glibc, and the archive brings another.
RELEASES = {11: ["--include=ca-certificates,libnss-myhostname", "bullseye"],
            12: ["bookworm"],
            13: ["--include=ca-certificates,libnss-myhostname,libnss-resolve", "trixie"]}


def debian(release):
    """The path of a tar file."""
    path = Path(os.environ["KUBESTOW_ROOTS"], f"debian-{release}.tar")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        subprocess.run(["mmdebstrap", "--quiet", "--variant=apt", "--format=tar", *RELEASES[release], partial], check=True)
        partial.rename(path)
    return path
