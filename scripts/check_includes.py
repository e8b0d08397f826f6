#!/usr/bin/env python3
"""Checks that every #include under src/ points down, and that some layers have no cycle."""

import graphlib
import re
import sys
from pathlib import Path

# From the top down. The keeper shares only its protocol header with the layers above it.
LAYERS = [
    "cli",
    "ui",
    "serve",
    "remote",
    "runtime",
    "view",
    "store",
    "harness",
    "hooks",
    "tools",
    "model",
    "policy",
    "config",
    "git",
    "mcp",
    "jsonrpc",
    "io",
    "core",
    "base",
    "os",
    "keeper",
]

# The UI and the views know events and commands alone, so that they can run apart from a session.
ONLY = {"ui": ["ui", "view", "core", "base", "os"], "view": ["view", "core", "base"]}

# The folders inside a layer, from the top down. Folders in one string may not include each other,
# and "." stands for the layer's own files other than main.c.
FOLDERS = {
    "cli": ["main.c", "commands", "run", "setup", "."],
    "ui": ["terminal", "print"],
    "serve": ["control mcp"],
    "remote": ["session worker", "."],
    "runtime": ["session", "harness", "external", "agent", "tools", "call", "task", "team"],
    "harness": ["claude codex opencode pi", "."],
}

# No files in these layers may include each other in a cycle. A .c and its .h count as one file.
ACYCLIC = ["remote", "runtime"]

INCLUDE = re.compile(r'\s*#\s*include\s+"([^"]*)"')


def read_includes(path: Path) -> list[tuple[int, Path]]:
    lines = enumerate(path.read_text(encoding="utf-8").splitlines(), start=1)
    return [(number, Path(found[1])) for number, line in lines if (found := INCLUDE.match(line))]


def folder_of(file: Path) -> str:
    return file.parts[1] if len(file.parts) > 2 or file.name == "main.c" else "."


def allowed_folders(layer: str, folder: str) -> list[str]:
    """Returns the folder and those below it, or nothing if the layer does not list it."""
    ranks = FOLDERS[layer]
    for index, rank in enumerate(ranks):
        if folder in rank.split():
            return [folder, *" ".join(ranks[index + 1 :]).split()]
    return []


def check_file(source: Path, file: Path) -> list[str]:
    path, layer, folder = source / file, file.parts[0], folder_of(file)
    if layer not in LAYERS:
        return [f"{path}: '{layer}' is not in the list of layers"]
    if layer in FOLDERS and not allowed_folders(layer, folder):
        return [f"{path}: '{folder}' is not in the list of the folders of {layer}"]
    problems = []
    for number, included in read_includes(path):
        other_layer, other = included.parts[0], folder_of(included)
        if other_layer == layer and layer in FOLDERS:
            is_allowed = other in allowed_folders(layer, folder)
        else:
            is_allowed = other_layer in ONLY.get(layer, LAYERS[LAYERS.index(layer) :])
        if not is_allowed:
            problems.append(f"{path}:{number}: {file.parent} may not include {included}")
    return problems


def check_cycles(source: Path, files: list[Path]) -> list[str]:
    graph: dict[Path, set[Path]] = {}
    for file in files:
        name = file.with_suffix("")
        included = {header.with_suffix("") for _, header in read_includes(source / file)}
        graph.setdefault(name, set()).update(included - {name})
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return ["these files include each other: " + " -> ".join(map(str, error.args[1][::-1]))]
    return []


def main() -> int:
    source = Path(sys.argv[1] if len(sys.argv) > 1 else "src")
    files = sorted(path.relative_to(source) for path in source.rglob("*.[ch]"))
    if not files:
        sys.exit(f"there is no C source in {source}")
    problems = [problem for file in files for problem in check_file(source, file)]
    problems += check_cycles(source, [file for file in files if file.parts[0] in ACYCLIC])
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
