#!/usr/bin/env python3
"""Runs `covey check` on every team file in a folder. Prints the reasons, and then two counts."""

import argparse
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LACKS = "covey does not support these, and runs without them: "


@dataclass(frozen=True)
class Verdict:
    name: str
    passes: bool
    errors: list[str]
    lacks: list[str]


def judge(binary: Path, path: Path) -> Verdict:
    result = subprocess.run(
        [binary, "check", path],
        env={"PATH": os.defpath, "G_SLICE": "always-malloc"},
        capture_output=True,
        text=True,
    )
    errors = re.findall(r": error: (.*)", result.stderr)
    if result.returncode != (1 if errors else 0):
        sys.exit(f"covey ended with status {result.returncode} on {path}:\n{result.stderr}")
    lacks = re.findall(f"{LACKS}(.*)", result.stderr)
    return Verdict(
        name=path.name,
        passes=not errors,
        errors=list(dict.fromkeys(errors)),
        lacks=[re.sub(r" \(line \d+\)", "", each) for each in lacks],
    )


def report(verdicts: list[Verdict]) -> None:
    passing = [verdict for verdict in verdicts if verdict.passes]
    for verdict in verdicts:
        for error in verdict.errors:
            print(f"fails  {verdict.name}: {error}")
    for verdict in passing:
        for lack in verdict.lacks:
            print(f"lacks  {verdict.name}: {lack}")
    whole = sum(not verdict.lacks for verdict in passing)
    print(f"{len(passing)} of {len(verdicts)} files pass, {whole} with no missing feature")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="such as Docker Agent's examples/")
    parser.add_argument("--covey", type=Path, default=ROOT / "build/covey", help="the program")
    arguments = parser.parse_args()
    paths = sorted([*arguments.folder.glob("*.yaml"), *arguments.folder.glob("*.yml")])
    if not paths:
        parser.error(f"there is no YAML file in {arguments.folder}")
    if not arguments.covey.is_file():
        parser.error(f"there is no {arguments.covey}; build it, or give --covey")
    report([judge(arguments.covey.resolve(), path) for path in paths])


if __name__ == "__main__":
    main()
