"""Prints the krew manifest for an archive of `./dev package`."""

import argparse
import hashlib
import re
from pathlib import Path
from string import Template

TEMPLATE = Path(__file__).parents[1] / "deploy/krew/stow.yaml"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("repository", metavar="URL", help="of the GitHub repository whose release will hold the archive")
    options = parser.parse_args()
    named = re.fullmatch(r"kubestow-(\d+\.\d+\.\d+)-linux-x86_64\.tar\.gz", options.archive.name)
    if not named or not options.archive.is_file():
        parser.error(f"{options.archive} is not an archive that `./dev package` made on x86-64")
    if not re.fullmatch(r"https://[\w.:/-]+", options.repository):
        parser.error("the URL must be like https://HOST/OWNER/REPOSITORY")
    text = TEMPLATE.read_text().partition("\n")[2]  # The first line is a comment about the template itself.
    print(Template(text).substitute(version=named[1], repository=options.repository.rstrip("/"), archive=options.archive.name,
                                    sha256=hashlib.sha256(options.archive.read_bytes()).hexdigest()), end="")


if __name__ == "__main__":
    main()
