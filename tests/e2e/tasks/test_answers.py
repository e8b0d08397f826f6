"""What counts as a task's answer, and what happens when its model gives none."""

import json

import pytest
from support import both_runners, every_api
from support.harnesses import JOB, each_harness, harness_team, install
from support.launcher import LONG_LEASE
from support.messages import call, shell
from support.teams import crew, solo

REMINDER = "Your last reply was not taken as your answer"
NO_ANSWER = "it gave no final answer"
QWEN_CALL = "<tool_call><function=shell><parameter=cmd>ls</parameter></function></tool_call>"
JSON_CALL = '{"name": "shell", "arguments": {"cmd": "ls"}}'

WRITTEN_CALLS = [
    QWEN_CALL,
    "<tool_call><function=shell>…</function></tool_call>",
    "Looking.\n\n<function=shell>\n<parameter=cmd>\nls\n</parameter>\n</function>\n</tool_call>",
    f"<tool_call>\n{JSON_CALL}\n</tool_call>",
    f"Let me check.<tool_call>{JSON_CALL}</tool_call>",
    f"<tool_call>\n{JSON_CALL}\n</tool_call>\nThat lists the files.",
    '<tool_call>\n{"name": "shell", "argum',
    "<tool_call>shell\n<arg_key>cmd</arg_key>\n<arg_value>ls</arg_value>\n</tool_call>",
    '<function=shell>{"cmd": "ls"}</function>',
    '<|python_tag|>{"name": "shell", "parameters": {"cmd": "ls"}}',
    f"[TOOL_CALLS][{JSON_CALL}]",
    '[TOOL_CALLS]shell[ARGS]{"cmd": "ls"}',
    '<function_calls>\n<invoke name="shell">\n<parameter name="cmd">ls</parameter>\n</invoke>',
    '<minimax:tool_call>\n<invoke name="shell">\n</invoke>\n</minimax:tool_call>',
    "<|tool_calls_section_begin|><|tool_call_begin|>functions.shell:0<|tool_call_argument_begin|>"
    '{"cmd": "ls"}<|tool_call_end|><|tool_calls_section_end|>',
    "<\uff5ctool▁calls▁begin\uff5c><\uff5ctool▁call▁begin\uff5c>shell<\uff5ctool▁sep\uff5c>{}",
    '<|channel|>commentary to=functions.shell <|constrain|>json<|message|>{"cmd": "ls"}',
    'assistantcommentary to=functions.shell json{"cmd": "ls"}',
    '<|tool_call>call:shell{cmd:<|"|>ls<|"|>}<tool_call|>',
    "```tool_code\nprint(shell(cmd='ls'))\n```",
    f"```xml\n{QWEN_CALL}\n```",
    JSON_CALL,
    f"[{JSON_CALL}]",
    f"<think>I need the files.</think>\n{JSON_CALL}",
    f"I will list them:\n```json\n{JSON_CALL}\n```",
    "I will list them.\n" + json.dumps(json.loads(JSON_CALL), indent=2),
    f'{{"tool_calls": [{{"type": "function", "function": {JSON_CALL}}}]}}',
    '[shell(cmd="ls")]',
    'shell({"cmd": "ls"})',
    'shell {"cmd": "ls"}',
    "<shell>\n<cmd>ls</cmd>\n</shell>",
    "Thought: I need the files.\nAction: shell\nAction Input: ls",
    '<\uff5c\uff5cDSML\uff5c\uff5ctool_calls> <\uff5c\uff5cDSML\uff5c\uff5cinvoke name="shell">',
    '< calls>\n<|DSML|invoke name="shell">\n</|DSML|invoke>',
    '<function>\n<name>shell</name>\n<parameter name="cmd">ls</parameter>',
    '<function name="shell"><param name="cmd">ls</param></function>',
    f"<longcat_tool_call>{JSON_CALL}</longcat_tool_call>",
    f"I will run: {JSON_CALL}",
    f"<tool>{JSON_CALL}</tool>",
    JSON_CALL.replace("shell", "functions.shell"),
    '{"recipient_name": "functions.shell", "parameters": {"cmd": "ls"}}',
    "Looking.\n<shell>\n<cmd>ls</cmd>\n</shell>",
    f"functools[{JSON_CALL}]",
    "Let me look.\n<tool_call>",
    f"{JSON_CALL}\n</tool_call>",
    f"{JSON_CALL}<|eom_id|>",
    f"{JSON_CALL}\nThe folder holds two files.",
    f"Looking.\n{JSON_CALL[:-1]}",
    f"```json\n{JSON_CALL[:-1]}\n```",
    JSON_CALL.replace('"', "'"),
    '[Calling tool: shell({"cmd": "ls"})]',
]

PLAIN_ANSWERS = [
    "The parser looks for <tool_call> tags.",
    "<tool_call> is the tag that Qwen uses (see its template)",
    f"It fails on `{QWEN_CALL}` (line 3)",
    f"Qwen writes {QWEN_CALL} for a call.",
    f"The form is:\n```\n{QWEN_CALL}\n```",
    f"```json\n{JSON_CALL}\n```\nThat is what a call looks like.",
    '{"name": "get_weather", "arguments": {"city": "Oslo"}}',
    '{"name": "shell", "description": "Runs a command", "parameters": {"type": "object"}}',
    '{"name": "shell", "calls": 3}',
    "shell (the toolset) is enough",
    "```sh\nls\n```",
    "<b>Done</b>",
    "Here it is.\n<tool>\n<name>saw</name>\n</tool>",
    "The tag is <tool_call>",
    "[tool calls](tools.md)",
    "<tool_use_error>Error: no such file</tool_use_error>",
    "It ends with <|im_end|>",
    "<thought id=1>One</thought> and more",
    "<thin",
    "Wrap it in <think> and </think> tags.",
    "The template strips `</think>`",
    "It splits at </think> and keeps the rest.",
    '{"closing": "a</think>b"}',
]

REASONED_ANSWERS = [
    "<think>Six sevens.</think>42",
    "\n<think>\nSix sevens.\n</think>\n\n42",
    "<think></think>\n<think>Six sevens.</think> 42",
    "<thinking>Six sevens.</thinking>\n42",
    "<thought>Six sevens.</thought>42",
    "<|channel|>analysis<|message|>Six sevens.<|end|>"
    "<|start|>assistant<|channel|>final<|message|>42",
    "[THINK]Six sevens.[/THINK]42",
    "Six sevens.\n</think>\n\n42",
    "Six sevens.</think>42",
    "<reasoning>Six sevens.</reasoning>42",
    "<mm:think>Six sevens.</mm:think>42",
    "Six sevens.</mm:think>42",
    "◁think▷Six sevens.◁/think▷42",
    "<|channel|>final<|message|>42",
    f"<think>I could use {QWEN_CALL}</think>42",
]


def reminders(request):
    return [text for text in request.texts("user") if REMINDER in text]


def outcomes_of(covey, model, replies, send):
    """Gives each reply to one line of --each, for as long as it asks. Returns how each ended."""

    def play(exchange):
        send(exchange.stream, replies[int(exchange.request.subject)])
        exchange.finish()
        return True

    model.play(play)
    lines = "".join(f"{index}\n" for index in range(len(replies)))
    run = covey.start(solo("shell"), "--each", "-", messages=["{}"], stdin=lines.encode())
    run.event("session_finished")
    return run, {reply: run.actor(str(index)).outcome for index, reply in enumerate(replies)}


def send_whole(stream, text):
    stream.text(text)


def send_by_character(stream, text):
    for character in text:
        stream.text(character)


def test_a_call_written_as_text_is_no_answer(covey, model):
    run, outcomes = outcomes_of(covey, model, WRITTEN_CALLS, send_whole)
    assert [reply for reply, outcome in outcomes.items() if outcome["status"] != "failed"] == []
    assert all("written as text" in outcome["error"] for outcome in outcomes.values())
    assert len(model.requests()) == 2 * len(WRITTEN_CALLS)
    run.finish(3)


def test_an_answer_may_speak_of_calls_and_tags(covey, model):
    run, outcomes = outcomes_of(covey, model, PLAIN_ANSWERS, send_by_character)
    assert [outcome["output"] for outcome in outcomes.values()] == PLAIN_ANSWERS
    assert len(model.requests()) == len(PLAIN_ANSWERS)
    run.finish()


@pytest.mark.parametrize("send", [send_whole, send_by_character])
def test_reasoning_in_tags_is_left_out_of_the_answer(covey, model, send):
    run, outcomes = outcomes_of(covey, model, REASONED_ANSWERS, send)
    assert [outcome["output"] for outcome in outcomes.values()] == ["42"] * len(REASONED_ANSWERS)
    run.finish()


@every_api
def test_reasoning_in_tags_streams_as_reasoning(covey):
    run = covey.start(solo()).conclude("<think>Six sevens.</think>42")
    assert run.streamed_text() == "42"
    reasoning = run.events("agent_choice_reasoning")
    assert "".join(event["content"] for event in reasoning) == "Six sevens."


@pytest.mark.parametrize(
    "reply", ["", " \n", "\u200b\xa0", "<think>Hm.</think>", "<think>Hm", "<|im_end|>", QWEN_CALL]
)
def test_a_reminder_can_bring_the_answer(covey, reply):
    run = covey.start(solo("shell"), "--last")
    run.root.say(reply)
    assert len(reminders(run.root.request)) == 1
    assert run.conclude("42").stdout == '"42"\n'


@every_api
def test_a_root_that_only_reasons_fails(covey, model):
    run = covey.start(solo())
    for _ in range(2):
        run.root.exchange.stream.thinking("Hm.")
        run.root.exchange.finish()
    assert "blank, or only reasoning" in run.finish(1).stderr
    assert len(model.requests()) == 2


@both_runners
def test_a_remark_beside_a_call_is_never_the_output(covey):
    run = covey.start(crew("think"))
    worker = run.root.spawn("worker", "job")
    worker.exchange.stream.text("Let me look first.")
    worker.call("think", thought="looking")
    worker.say("")
    result = run.root.collect(worker, "")

    assert (result["status"], worker.outcome["output"]) == ("completed", "")
    [note] = result["receipt"]["notes"]
    assert note.startswith(NO_ANSWER)
    run.conclude()


@both_runners
def test_a_task_whose_calls_all_failed_did_no_work(covey):
    worker = covey.start(crew("shell")).root.spawn("worker", "job")
    worker.do_all([shell("touch denied"), call("no_such_tool")])
    worker.say("")
    worker.say("")
    assert worker.outcome["status"] == "failed"


def test_a_reminder_that_brings_work_earns_another(covey):
    run = covey.start(solo("think"), "--last")
    run.root.say(QWEN_CALL)
    run.root.call("think", thought="properly")
    run.root.say(QWEN_CALL)
    assert len(reminders(run.root.request)) == 2
    assert run.conclude("42").stdout == '"42"\n'


def test_a_reminder_counts_as_an_iteration(covey):
    run = covey.start(solo(max_iterations=1))
    run.root.say("")
    assert "max_iterations" in run.finish(1).stderr


@both_runners
def test_a_parent_may_be_silent_until_its_tasks_end(covey):
    run = covey.start(crew())
    lead = run.root.spawn("lead", "lead it")
    worker = lead.spawn("worker", "job")
    lead.say("")
    worker.say("Done.")
    assert reminders(lead.request) == []
    lead.say("")
    assert len(reminders(lead.request)) == 1
    lead.say("It is done.")
    assert (lead.outcome["output"], lead.outcome["notes"]) == ("It is done.", [])


@both_runners
def test_a_parent_that_falls_silent_keeps_what_it_ended_a_turn_with(covey):
    run = covey.start(crew())
    lead = run.root.spawn("lead", "lead it")
    worker = lead.spawn("worker", "job")
    lead.say("My own part is done.")
    worker.say("Done.")
    lead.say("")
    lead.say("")
    assert lead.outcome["output"] == "My own part is done."
    assert lead.outcome["notes"][0].startswith(NO_ANSWER)


@both_runners
def test_a_continued_task_does_not_pass_off_its_old_answer(covey):
    run = covey.start(crew())
    worker = run.root.spawn("worker", "job")
    run.root.collect(worker, "First answer")
    run.root.call("message_background_agent", task_id=worker.id, message="Once more")
    worker.say("")
    assert run.root.collect(worker, "")["status"] == "failed"


@pytest.mark.parametrize(("has_worked", "status"), [(True, "completed"), (False, "failed")])
def test_the_reminder_and_the_work_outlast_a_crash(covey, has_worked, status):
    first = covey.start(crew("think"))
    worker = first.root.spawn("worker", "job")
    worker_id = worker.id
    if has_worked:
        worker.exchange.stream.text("Let me look first.")
        worker.call("think", thought="looking")
    worker.say("")
    worker.arrive()
    first.root.arrive()
    first.kill()

    second = covey.resume()
    assert len(reminders(second.actor("job").request)) == 1
    second.actor("job").say("")
    outcome = second.event("task_finished", task_id=worker_id)
    assert (outcome["status"], outcome["output"]) == (status, "")
    assert any(note.startswith(NO_ANSWER) for note in outcome["notes"]) == has_worked


def test_a_new_worker_knows_of_the_reminder_and_the_work(covey):
    team = covey.save(crew("think"))
    leaving = covey.start_worker(team)
    run = covey.start(crew("think"), *covey.queue_flags, *LONG_LEASE)
    task = run.root.spawn("worker", "job")
    task.call("think", thought="looking")
    task.say("")
    task.arrive().abandon()
    leaving.abort()
    covey.start_worker(team)

    task.say("")
    assert task.outcome["status"] == "completed"
    assert any(note.startswith(NO_ANSWER) for note in task.outcome["notes"])
    assert run.event("task_attempt", attempt=2)


def test_the_terminal_says_why_a_reply_is_asked_for_again(terminal):
    terminal.start(solo("shell"))
    terminal.root.say(QWEN_CALL)
    terminal.see("asking again: the reply is a tool call", without=REMINDER)
    terminal.root.say("<think>Six sevens.</think>It is 42.")
    terminal.see("It is 42.", without="<think>")


@each_harness
def test_a_harness_is_reminded_in_its_own_conversation(covey, model, cli):
    install(covey, model, cli)
    coder = covey.start(harness_team(cli), "--yolo").root.spawn("coder", JOB)
    coder.say(QWEN_CALL)
    assert len(reminders(coder.request)) == 1
    assert QWEN_CALL in coder.request.texts("assistant")
    coder.say("<think>Six sevens.</think>42")
    assert (coder.outcome["output"], coder.outcome["notes"]) == ("42", [])


@each_harness
def test_a_harness_that_falls_silent_has_no_output(covey, model, cli):
    install(covey, model, cli)
    coder = covey.start(harness_team(cli), "--yolo").root.spawn("coder", JOB)
    coder.exchange.stream.text("First a look around.")
    coder.do(cli.shell("true"))
    # A CLI may ask again by itself, so the number of requests is not fixed.
    model.play(lambda exchange: exchange.request.subject == JOB and exchange.reply())
    coder.say("")

    assert (coder.outcome["status"], coder.outcome["output"]) == ("completed", "")
    assert coder.outcome["notes"][0].startswith(NO_ANSWER)
    assert len(reminders(model.requests(JOB)[-1])) == 1
