"""A history that outgrows its model's window, and the keys that limit it."""

import json

from support import every_api
from support.messages import Usage, call
from support.run import PROMPT
from support.teams import crew, solo, with_model

WINDOW = 8000
SUMMARY_REQUEST = "Summarize this conversation."
OVERFLOW = "prompt is too long: 9000 tokens > 8000 maximum"


def small(team):
    return with_model(team, provider_opts={"context_size": WINDOW})


def count_tokens(exchange):
    """Meters the request as a real server would, and holds it to the window."""
    tokens = len(json.dumps(exchange.request.body)) // 4
    assert tokens <= WINDOW
    exchange.usage = Usage(fresh_input=tokens, output=20)


def read(name):
    return call("shell", cmd=f"cat {name}")


def fill(project, actor, count):
    """Has it read files of 4 kB, at no cost in tokens."""
    for number in range(count):
        (project / f"{number}").write_text(f"file {number}: " + "word " * 800)
        actor.exchange.usage = Usage(fresh_input=100)
        actor.do(read(number))


@every_api
def test_a_task_that_outgrows_a_small_window_compacts_and_finishes(covey, model, project):
    run = covey.start(small(crew("shell")), "--yolo")
    worker = run.root.spawn("worker", "Read it all")
    for number in range(20):
        (project / f"{number}").write_text(f"file {number}: " + "word " * 800)
        count_tokens(worker.exchange)
        worker.send(read(number))
        while run.next_subject("Read it all", SUMMARY_REQUEST) == SUMMARY_REQUEST:
            count_tokens(run.actor(SUMMARY_REQUEST).exchange)
            run.actor(SUMMARY_REQUEST).say(f"I have read up to {number}.")
        assert worker.results()[0].startswith(f"file {number}: ")

    summaries = run.events("session_summary", task_id=worker.id)
    assert 2 <= len(summaries) <= 8
    assert summaries[-1]["summary"] in "".join(worker.request.texts("user"))
    assert run.root.collect(worker, "All read.")["status"] == "completed"
    spent = model.ledger("Read it all") + model.ledger(SUMMARY_REQUEST)
    assert worker.outcome["usage"]["input_tokens"] == spent.whole_input
    assert "I have read" not in run.streamed_text()


@every_api
def test_an_overflow_error_leads_to_a_summary_and_another_try(covey, project):
    run = covey.start(solo("shell"), "--yolo")
    fill(project, run.root, 6)
    run.root.exchange.refuse(400, OVERFLOW, "invalid_request_error")
    summariser = run.actor(SUMMARY_REQUEST)
    assert "file 0: " in summariser.request.texts("user")[0]
    assert summariser.request.tools == {}
    summariser.say("Six files so far.")

    sent = json.dumps(run.root.request.body)
    assert "Six files so far." in sent
    assert "file 5: " in sent
    assert "file 0: " not in sent
    run.conclude()
    statuses = [event["status"] for event in run.events("session_compaction")]
    assert statuses == ["started", "completed"]


def test_the_compaction_model_writes_the_summary(covey, project):
    run = covey.start(solo("shell", compaction_model="anthropic/claude-haiku-4-5"), "--yolo")
    fill(project, run.root, 4)
    run.root.exchange.refuse(400, OVERFLOW, "invalid_request_error")
    assert run.actor(SUMMARY_REQUEST).request.body["model"] == "claude-haiku-4-5"
    run.actor(SUMMARY_REQUEST).say("Four files so far.")
    assert run.root.request.body["model"] == "gpt-4o"
    run.conclude()


def test_without_compaction_an_overflow_is_the_error(covey, project):
    run = covey.start(solo("shell", session_compaction=False), "--yolo")
    fill(project, run.root, 3)
    run.root.exchange.refuse(400, OVERFLOW, "invalid_request_error")
    assert run.finish(1).event("error")["code"] == "context_window"


def test_a_failed_summary_at_the_threshold_loses_nothing(covey, project):
    run = covey.start(small(solo("shell", compaction_threshold=0.5)), "--yolo")
    fill(project, run.root, 5)
    run.root.exchange.usage = Usage(fresh_input=WINDOW * 6 // 10)
    run.root.send(call("shell", cmd="true"))
    run.actor(SUMMARY_REQUEST).fail("no summaries today")
    assert len(run.root.request.results) == 6
    assert "no summaries today" in run.event("warning")["message"]
    run.conclude()


def test_only_a_whole_summary_replaces_the_history(covey, project):
    run = covey.start(solo("shell"), "--yolo")
    fill(project, run.root, 6)
    run.root.exchange.refuse(400, OVERFLOW, "invalid_request_error")
    summariser = run.actor(SUMMARY_REQUEST)
    first = summariser.request
    summariser.say("The agent was asked to", ending="cap")
    words = [int(each.system.split()[-2]) for each in (first, summariser.request)]
    assert words[1] == words[0] // 2
    summariser.say('<tool_call>{"name": "shell", "arguments": {}}</tool_call>')
    summariser.exchange.reply("Let me look first.", call("shell", cmd="ls"))
    assert summariser.request.texts("user") == first.texts("user")
    summariser.say("Let me count.</think>Six files so far.")

    sent = json.dumps(run.root.request.body)
    assert "Six files so far." in sent
    assert "Let me" not in sent


def test_a_summary_that_is_always_cut_loses_nothing(covey, project):
    run = covey.start(small(solo("shell", compaction_threshold=0.5)), "--yolo")
    fill(project, run.root, 5)
    run.root.exchange.usage = Usage(fresh_input=WINDOW * 6 // 10)
    run.root.send(call("shell", cmd="true"))
    for _ in range(4):
        run.actor(SUMMARY_REQUEST).say("The agent was", ending="cap")
    assert len(run.root.request.results) == 6
    assert "no summary that fits max_tokens" in run.event("warning")["message"]


def test_stop_ends_a_compaction(covey, project):
    run = covey.start(crew("shell"), "--yolo")
    worker = run.root.spawn("worker", "Work")
    fill(project, worker, 4)
    worker.exchange.refuse(400, OVERFLOW, "invalid_request_error")
    summary = run.actor(SUMMARY_REQUEST).arrive()
    run.root.stop(worker)
    assert summary.is_disconnected(within_seconds=30)
    assert worker.outcome["status"] == "stopped"


def test_a_hook_can_write_the_summary(covey, project):
    answer = json.dumps({"hook_specific_output": {"summary": "Said the hook."}})
    hooks = {"before_compaction": [{"type": "command", "command": f"echo '{answer}'"}]}
    run = covey.start(solo("shell", hooks=hooks), "--yolo")
    fill(project, run.root, 4)
    run.root.exchange.refuse(400, OVERFLOW, "invalid_request_error")
    assert "Said the hook." in "".join(run.root.request.texts("user"))


def test_num_history_items_keeps_the_request_and_whole_calls(covey, project):
    run = covey.start(solo("shell", num_history_items=3), "--yolo")
    fill(project, run.root, 4)
    assert run.root.request.texts("user") == [PROMPT]
    assert [text[:6] for text in run.root.request.results.values()] == ["file 3"]


def test_old_results_are_blanked_beyond_their_limit(covey, project):
    run = covey.start(solo("shell", max_old_tool_call_tokens=1500), "--yolo")
    fill(project, run.root, 3)
    starts = [text[:8] for text in run.root.request.results.values()]
    assert starts == ["[content", "file 1: ", "file 2: "]


def test_one_result_is_cut_to_its_limit(covey, project):
    run = covey.start(solo("shell", max_tool_result_tokens=100), "--yolo")
    fill(project, run.root, 1)
    assert run.root.results()[0].startswith("file 0: ")
    assert len(run.root.results()[0]) < 500
