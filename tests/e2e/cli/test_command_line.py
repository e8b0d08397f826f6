"""The flags, messages and exit codes of covey run."""

import re

import pytest
from support.messages import shell, write
from support.run import PROMPT
from support.teams import agent, crew, solo

COMMANDS = "run attach tasks sessions init serve worker check trust schema doctor"
RUN_FLAGS = """
    --exec --json --last --agent --model --working-dir --env-from-file --yolo --safety --allow
    --deny --max-parallel --max-tasks --idle-timeout --fail-on-task-error
"""


def test_version(covey):
    assert re.fullmatch(r"covey \d+\.\d+\.\d+\n", covey.launch("--version").finish().stdout)


def test_help_names_every_command_and_the_main_flags(covey):
    assert set(COMMANDS.split()) <= set(covey.launch("--help").finish().stdout.split())
    assert "covey check FILE" in covey.launch("check", "--help").finish().stdout
    assert set(RUN_FLAGS.split()) <= set(covey.launch("run", "--help").finish().stdout.split())


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "Usage"),
        (["rnu"], "did you mean 'run'?"),
        (["check"], "FILE"),
        (["run", "team.yaml", "hi", "--agent"], "--agent"),
    ],
    ids=str,
)
def test_an_incomplete_command_exits_1(covey, arguments, complaint):
    run = covey.launch(*arguments).finish(1)
    assert complaint in run.stderr
    assert run.stdout == ""


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--yollo"], "did you mean '--yolo'?"),
        (["--agent", "wroker"], "did you mean 'worker'?"),
        (["--model", "wroker=openai/gpt-4o"], "did you mean 'worker'?"),
        (["--model", "opnai/gpt-4o"], "did you mean 'openai'?"),
        (["--safety", "stirct"], "did you mean 'strict'?"),
        (["--max-parallel", "0"], "--max-parallel"),
        (["--max-tasks", "lots"], "--max-tasks"),
        (["--idle-timeout", "soon"], "--idle-timeout"),
        (["--working-dir", "nowhere"], "nowhere"),
        (["--env-from-file", "nowhere"], "nowhere"),
        (["--deny", ""], "--deny"),
        (["--prompt-file", "."], "not a regular file"),
        (["--attach", "nowhere"], "nowhere"),
        (["--sandbox"], "does not support Docker Agent's --sandbox"),
    ],
    ids=str,
)
def test_a_bad_flag_exits_1_before_any_request(covey, model, flags, complaint):
    run = covey.start_plain(crew(), *flags).finish(1)
    assert complaint in run.stderr
    assert (run.stdout, model.requests()) == ("", [])


@pytest.mark.parametrize(
    ("names", "flags", "chosen"),
    [
        (["other", "root"], [], "root"),
        (["zebra", "ant"], [], "zebra"),
        (["root", "other"], ["--agent", "other"], "other"),
        (["root", "other"], ["-a", "other"], "other"),
    ],
    ids=str,
)
def test_the_root_is_the_flag_then_root_then_the_first(covey, names, flags, chosen):
    team = {"agents": {name: agent(instruction=name) for name in names}}
    assert covey.start(team, *flags).root.request.system == chosen


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        (["openai/for-all"], ["for-all", "for-all"]),
        (["worker=anthropic/for-one"], ["gpt-4o", "for-one"]),
        (["worker=openai/for-one", "openai/for-all"], ["for-all", "for-one"]),
    ],
    ids=str,
)
def test_model_overrides_one_agent_or_all(covey, overrides, expected):
    run = covey.start(crew(), *(f"--model={override}" for override in overrides))
    worker = run.root.spawn("worker", "job")
    assert [actor.request.body["model"] for actor in (run.root, worker)] == expected


def test_working_dir_is_where_tools_and_rules_start_from(covey, project):
    elsewhere = project / "다른 곳"
    elsewhere.mkdir()
    flags = ["--working-dir", elsewhere.name, "--allow", "write_file:path=made", "--allow", "shell"]
    worker = covey.start(crew("shell", "filesystem"), *flags).root.spawn("worker", "job")

    assert worker.do_all([shell("pwd"), write("made")])[0].strip() == str(elsewhere)
    assert list(project.rglob("made")) == [elsewhere / "made"]


@pytest.mark.parametrize("messages", [[], ["-"]], ids=["no message", "dash"])
def test_stdin_is_one_message(covey, messages):
    run = covey.start(solo(), messages=messages, stdin=f"{PROMPT}\n\n둘째 줄 ".encode() + b"\xff\n")
    assert run.root.request.texts("user") == [f"{PROMPT}\n\n둘째 줄 \ufffd"]


def test_stdin_as_notepad_saves_it_is_the_same_message(covey):
    run = covey.start(solo(), messages=["-"], stdin=f"{PROMPT}\r\n".encode("utf-8-sig"))
    assert run.event("user_message")["message"] == PROMPT


def test_attachments_follow_the_first_message_only(covey, project):
    (project / 'a "b".txt').write_text("Notes.\n")
    root = covey.start(solo(), "--attach", 'a "b".txt', messages=[PROMPT, "More"]).root
    root.say("Read.")
    attached = '<attached_file path="a &quot;b&quot;.txt">\nNotes.\n</attached_file>'
    assert root.request.texts("user") == [f"{PROMPT}\n\n{attached}", "More"]


@pytest.mark.parametrize("first_flags", [[], ["--each", "lines"]], ids=str)
def test_an_attachment_with_no_message_to_carry_it_is_an_error(covey, model, project, first_flags):
    (project / "lines").write_text("one\n")
    model.play(lambda exchange: exchange.reply("Done."))
    covey.start(solo(), *first_flags).finish()
    assert "--attach needs a message" in covey.resume("--attach", "lines").finish(1).stderr


def test_a_dry_run_looks_for_keys_and_makes_no_request(covey, model):
    assert covey.start_plain(solo(), "--dry-run", messages=[]).finish().stdout == ""
    del covey.environment["OPENAI_API_KEY"], covey.environment["OPENAI_BASE_URL"]
    assert "OPENAI_API_KEY" in covey.start_plain(solo(), "--dry-run").finish(1).stderr
    assert model.requests() == []


def test_empty_stdin_is_an_error(covey):
    assert "empty" in covey.start_plain(solo(), messages=[], stdin=b" \n").finish(1).stderr


def test_a_message_is_sent_as_typed_whatever_the_locale(covey):
    message = '--안녕 "%s%n" ${env.HOME} $(true)'
    run = covey.start(solo(), messages=["--", message])
    assert run.actor(message).request.texts("user") == [message]


def test_each_message_is_a_turn_that_waits_for_its_tasks(covey):
    run = covey.start_plain(crew(), messages=[PROMPT, "And now?"])
    worker = run.root.spawn("worker", "job")
    run.root.say("Started.")
    worker.say("done")
    assert "And now?" not in run.root.request.texts("user")
    run.root.say("First answer.")

    assert [each.text for each in run.root.request.messages[-2:]] == ["First answer.", "And now?"]
    assert run.conclude("Second answer.").stdout == "Started.\nFirst answer.\nSecond answer.\n"


def test_a_failed_turn_ends_the_run(covey, model):
    run = covey.start(solo(), messages=[PROMPT, "Never sent"])
    run.root.fail()
    run.finish(1)
    assert len(model.requests()) == 1


def test_without_a_terminal_exec_is_implied(covey):
    assert covey.launch("run", covey.save(solo()), PROMPT).conclude("Hello.").stdout == "Hello.\n"


@pytest.mark.parametrize(
    ("fate", "flags", "exit_code"),
    [
        ("fails", [], 0),
        ("fails", ["--fail-on-task-error"], 3),
        ("is denied", [], 0),
        ("is denied", ["--fail-on-task-error"], 3),
        ("is stopped", ["--fail-on-task-error"], 0),
        ("succeeds", ["--fail-on-task-error"], 0),
    ],
    ids=str,
)
def test_a_tasks_trouble_sets_the_exit_code_only_on_request(covey, fate, flags, exit_code):
    run = covey.start(crew("filesystem"), *flags)
    worker = run.root.spawn("worker", "job")
    match fate:
        case "fails":
            worker.fail()
        case "is stopped":
            run.root.stop(worker)
        case "is denied":
            worker.do(write("made"))
            worker.say("done")
        case "succeeds":
            worker.say("done")
    run.root.wait()
    assert run.conclude("The answer.", exit_code).streamed_text(task_id=None) == "The answer."


def test_the_path_of_a_resumed_team_cannot_drive_the_terminal(covey, project):
    covey.directory = project / "odd\x1b[2Jname"
    covey.directory.mkdir()
    covey.start(solo()).conclude()
    stderr = covey.resume("--dry-run").finish().stderr
    assert "name/team.yaml" in stderr
    assert "\x1b" not in stderr
