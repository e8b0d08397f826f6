"""The large downloads, which only `scripts/test --all` installs.

A test reaches them through `downloaded` alone. That fails a test that lacks the marker
`needs_downloads`, also on a machine that has them, so `scripts/test` cannot come to depend on one.
"""

from pathlib import Path

FOLDERS = {
    "harnesses": "build-harnesses/node_modules/.bin",
    "mcp": "build-mcp-packages/node_modules",
    "sdks": "build-sdks/node_modules",
}

# Under pytest, tests/conftest.py makes this true only during a test that has the marker.
is_allowed = True


def downloaded(name):
    assert is_allowed, "only a test that is marked needs_downloads may use a download"
    folder = Path(__file__).resolve().parents[3] / FOLDERS[name]
    assert folder.is_dir(), f"{folder} is missing; scripts/test --all installs it"
    return folder
