"""A team file as people save it works like a clean one, or is refused with the cause."""

import re

import pytest

CLEAN = """\
agents:
  root:
    model: openai/gpt-4o
    instruction: |
      짧게 답하세요.
      Be brief.
"""
MERGED = """\
agents:
  template: &usual
    model: openai/gpt-4o
    instruction: Overridden.
  root:
    instruction: "짧게 답하세요.\\nBe brief.\\n"
    <<: *usual
"""
SAVED_AS = {
    "clean": CLEAN.encode(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "UTF-16 LE": ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode("utf-16-le"),
    "UTF-16 BE": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "no last newline": CLEAN.rstrip().encode(),
    "shebang and markers": f"#!/usr/bin/env covey run\n---\n{CLEAN}---\n".encode(),
    "quoted version": f'version: "2"\n{CLEAN}'.encode(),
    "bare version": f"version: 15\n{CLEAN}".encode(),
    "empty keys": f"{CLEAN}    toolsets:\nmodels:\n".encode(),
    "comments": ("# 팀\n" + CLEAN.replace("gpt-4o", "gpt-4o  # cheap")).encode(),
    "capitals and quotes": f"{CLEAN}    readonly: True\n    add_date: 'No'\n".encode(),
    "anchor and merge": MERGED.encode(),
}

ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(
    f"a{level + 1}: &a{level + 1} [{', '.join([f'*a{level}'] * 10)}]\n" for level in range(12)
)
REFUSED = {
    "tab": (CLEAN.replace("    model", "\tmodel"), r":3:1: .*tab"),
    "Markdown fence": (f"```yaml\n{CLEAN}```\n", r":1:1: .*remove the ```"),
    "no-break space": (CLEAN.replace("root:", "root:\u00a0"), r":3:\d+: .*no-break spaces"),
    "duplicate key": (
        CLEAN + "    model: openai/gpt-4o\n",
        r":7:5: .*duplicate key 'model'.*line 3",
    ),
    "CP949": (CLEAN.encode("cp949"), r":5:\d+: .*UTF-8"),
    "UTF-16 without BOM": (CLEAN.encode("utf-16-le"), r":1:\d+: .*UTF-8"),
    "colon in text": (CLEAN + "    description: Note: this\n", r":7:22: .*quote"),
    "unclosed quote": (CLEAN + '    description: "open\n', r":\d+:\d+: .*line 7"),
    "unknown alias": (CLEAN + "    description: *bold*\n", r":7:\d+: .*quote"),
    "two documents": (f"{CLEAN}---\n{CLEAN}", r":[78]:1: .*second YAML document"),
    "empty": ("# nothing yet\n", r":.*empty"),
    "too deep": ("agents: " + "[" * 5000 + "]" * 5000, r":1:\d+: .*deep"),
    "alias bomb": (ALIAS_BOMB, r":\d+:\d+: .*aliases"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_the_model_gets_the_same_request(covey, form):
    run = covey.start_plain(SAVED_AS[form])
    assert run.root.request.body["model"] == "gpt-4o"
    assert run.root.request.system.rstrip("\n") == "짧게 답하세요.\nBe brief."
    assert "warning" not in run.conclude().stderr


def test_values_that_are_passed_on_as_json_have_the_type_that_yaml_gives_them(covey):
    written = "[false, False, TRUE, 0.5, .5, -.5, 2., +3, 'False', '.5', no, 007, 1.2.3, .]"
    values = [False, False, True, 0.5, 0.5, -0.5, 2.0, 3, "False", ".5", "no", "007", "1.2.3", "."]
    run = covey.start_plain(f"""\
agents: {{root: {{model: mine}}}}
models:
  mine: {{model: openai/gpt-4o, provider_opts: {{extra_body: {{values: {written}}}}}}}
""")
    assert repr(run.root.request.body["values"]) == repr(values)
    run.conclude()


@pytest.mark.parametrize("fault", REFUSED)
def test_a_refusal_names_the_place_and_the_cause(covey, fault):
    content, complaint = REFUSED[fault]
    assert re.match(r"team\.yaml" + complaint, covey.check(content, exit_code=1))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_positions_do_not_depend_on_the_encoding(covey, encoding):
    content = "agents: {뿌리: {model: openai/gpt-4o, oops: 1}}\r\nbogus: 1\r\n".encode(encoding)
    assert re.findall(r":(\d+:\d+):", covey.check(content, exit_code=1)) == ["1:37", "2:1"]


def test_a_key_cannot_drive_the_terminal(covey):
    report = covey.check(CLEAN + '"\\e[2Jodd\\nkey": 1\n', exit_code=1)
    assert "\x1b" not in report
    assert len(report.splitlines()) == 1
