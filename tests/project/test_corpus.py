"""Docker Agent's own example files: what covey lacks is named as such, never as a mistake."""

from pathlib import Path

import pytest

CORPUS = Path(__file__).resolve().parents[3] / "shared/corpus"


@pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not here")
def test_every_error_names_something_that_covey_lacks(offline):
    paths = sorted(CORPUS.glob("*.yaml"))
    assert paths
    mistakes = []
    for path in paths:
        result = offline("check", path)
        errors = [line for line in result.stderr.splitlines() if ": error: " in line]
        assert result.returncode == (1 if errors else 0)
        mistakes += [line for line in errors if ": error: covey " not in line]
    assert mistakes == []
