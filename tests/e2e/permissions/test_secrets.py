"""Keys are masked wherever they turn up. The harness also checks every run for them."""

from support import both_apis
from support.keys import KEYS, OTHER_KEY
from support.messages import call, shell
from support.teams import crew, solo, with_model

pytestmark = both_apis

MASK = "[redacted]"


def test_a_command_that_is_given_the_keys_has_them_hidden_in_its_result(covey, project):
    covey.environment["OWN_KEY"] = OTHER_KEY
    named = {name: f"${name}" for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "OWN_KEY")}
    team = with_model(solo({"type": "shell", "env": named}), token_key="OWN_KEY")
    run = covey.start(team, "--yolo")
    result = run.root.do(shell("echo $OPENAI_API_KEY $ANTHROPIC_API_KEY $OWN_KEY | tee seen"))
    assert result.split() == [MASK] * 3
    assert (project / "seen").read_text().split() == [*KEYS.values(), OTHER_KEY]
    run.conclude()


def test_file_tools_hide_a_key(covey, project, api):
    (project / ".env").write_text(f"KEY={KEYS[api]}\n")
    run = covey.start(solo("filesystem"), "--allow", "*:path=.env")
    results = run.root.do_all(
        [
            call("read_file", path=".env"),
            call("read_multiple_files", paths=[".env"]),
            call("search_files_content", path=".env", query="KEY"),
        ]
    )
    assert all(f"KEY={MASK}" in result for result in results)
    run.conclude()


def test_a_key_split_across_deltas_is_hidden(covey, api):
    run = covey.start(crew())
    worker = run.root.spawn("worker", "job")
    for character in f"It is {KEYS[api]}":
        worker.exchange.stream.text(character)
    assert run.root.collect(worker, ".")["output"] == f"It is {MASK}."
    assert run.conclude().streamed_text(task_id=worker.id) == f"It is {MASK}."


def test_a_key_in_a_calls_arguments_is_hidden(covey, api):
    run = covey.start(solo("shell"))
    run.root.do(shell(f"echo {KEYS[api]}"))
    assert MASK in run.conclude().event("tool_call")["tool_call"]["function"]["arguments"]


def test_a_key_that_the_server_echoes_is_hidden(covey, api):
    run = covey.start(solo())
    run.root.exchange.refuse(401, f"Incorrect key: {KEYS[api]}", "authentication_error")
    assert f"Incorrect key: {MASK}" in run.finish(1).stderr


def test_a_key_in_the_users_message_is_hidden(covey, api):
    run = covey.start(solo(), messages=[f"Get to work\nwith {KEYS[api]}"])
    assert run.root.request.texts("user") == [f"Get to work\nwith {MASK}"]
    run.conclude()


def test_a_key_pasted_into_token_key_is_not_repeated(covey):
    assert "token_key" in covey.check(with_model(solo(), token_key=OTHER_KEY), exit_code=1)


def test_a_short_placeholder_key_masks_nothing(covey, api):
    covey.environment[f"{api.upper()}_API_KEY"] = "none"
    assert covey.start_plain(solo()).conclude("There are none.").stdout == "There are none.\n"


def test_a_file_is_not_rewritten_with_the_mask_in_place_of_its_key(covey, project):
    line = f"OPENAI_API_KEY={KEYS['openai']}\n"
    (project / ".env").write_text(line)
    run = covey.start(solo("filesystem"), "--yolo")
    seen = run.root.call("read_file", path=".env")
    assert "edit_file" in run.root.call("write_file", path=".env", content=seen + "MORE=1\n")
    assert (project / ".env").read_text() == line


def test_a_dummy_key_that_is_a_word_is_written_as_it_is(covey, project):
    covey.environment["OPENAI_API_KEY"] = "placeholder"
    run = covey.start(solo("filesystem"), "--yolo")
    run.root.call("write_file", path="page.html", content='<input placeholder="x">')
    assert (project / "page.html").read_text() == '<input placeholder="x">'


def test_a_key_in_the_wrong_place_is_not_repeated(covey):
    pasted = "gsk_Dummy1234567890abcdef"
    assert pasted not in covey.check(f"GROQ_API_KEY={pasted}\n", exit_code=1)
    assert pasted not in covey.check(with_model(solo(), token_key=pasted), exit_code=1)


def test_cutting_an_error_short_leaves_no_part_of_a_key(covey):
    run = covey.start(solo())
    run.root.exchange.stream.error("invalid_request_error", "x" * 485 + KEYS["openai"])
    assert KEYS["openai"][:12] not in run.finish(1).stderr


def test_cutting_a_hooks_complaint_short_leaves_no_part_of_a_key(covey):
    script = f'printf "%940s%s%2000s" a {KEYS["openai"]} b >&2; exit 2'
    hooks = {"pre_tool_use": [{"hooks": [{"type": "command", "command": script}]}]}
    result = covey.start(solo("think", hooks=hooks)).root.call("think", thought="hm")
    assert f"a{MASK}" in result
