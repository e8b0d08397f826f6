"""Keys are masked wherever they turn up. The harness also checks every run for them."""

from support import both_apis
from support.keys import KEYS, OTHER_KEY
from support.messages import call, shell
from support.teams import crew, solo, with_model

pytestmark = both_apis

MASK = "[redacted]"


def test_a_command_inherits_the_keys_but_its_result_hides_them(covey, project):
    covey.environment["OWN_KEY"] = OTHER_KEY
    run = covey.start(with_model(solo("shell"), token_key="OWN_KEY"), "--yolo")
    result = run.root.do(shell("echo $OPENAI_API_KEY $ANTHROPIC_API_KEY $OWN_KEY | tee seen"))
    assert result.split() == [MASK] * 3
    assert (project / "seen").read_text().split() == [*KEYS.values(), OTHER_KEY]
    run.conclude()


def test_file_tools_hide_a_key(covey, project, api):
    (project / ".env").write_text(f"KEY={KEYS[api]}\n")
    run = covey.start(solo("filesystem"))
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
