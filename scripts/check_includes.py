#!/usr/bin/env python3
"""Checks that every #include under src/ points down the list of layers."""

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

INCLUDE = re.compile(r'\s*#\s*include\s+"([^"/]*)')


def allowed_layers(layer: str) -> list[str]:
    return ONLY.get(layer, LAYERS[LAYERS.index(layer) :])


def check_file(path: Path, layer: str) -> list[str]:
    if layer not in LAYERS:
        return [f"{path}: '{layer}' is not in the list of layers"]
    problems = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        include = INCLUDE.match(line)
        if include and include[1] not in allowed_layers(layer):
            problems.append(f"{path}:{number}: {layer} may not include from '{include[1]}'")
    return problems


def main() -> int:
    source = Path(sys.argv[1] if len(sys.argv) > 1 else "src")
    paths = sorted(source.rglob("*.[ch]"))
    if not paths:
        sys.exit(f"there is no C source in {source}")
    problems = []
    for path in paths:
        problems += check_file(path, path.relative_to(source).parts[0])
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
