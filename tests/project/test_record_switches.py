"""The compiler names a kind of record that a switch forgets, unless that switch has a default."""

import re
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "src"
SWITCH = re.compile(r"^( +)switch \(.*?^\1\}", re.MULTILINE | re.DOTALL)


def test_no_switch_over_kinds_of_record_has_a_default():
    switches = [
        (path.name, "default:" in match[0])
        for path in SOURCES.rglob("*.c")
        for match in SWITCH.finditer(path.read_text())
        if re.search(r"case CV_(EVENT|PAYLOAD)_", match[0])
    ]
    assert ("apply.c", False) in switches
    assert [name for name, has_default in switches if has_default] == []
