"""What --session takes up again, and what it leaves as it was."""

import json
import signal
import sqlite3
from contextlib import closing

import pytest
from support import PATIENCE_SECONDS, both_runners, every_api
from support.journal import crash_after
from support.messages import call, shell, write
from support.run import PROMPT
from support.spending import THOUSAND, spent
from support.teams import agent, crew, solo, with_model

REVIEW = {"name": "review", "mode": "tool", "schema": {"type": "object"}}
FORK = "Follow the skill 'poem'. The request: on rain"


def endings(run):
    return {each["task_id"]: each["status"] for each in run.events("task_finished")}


@every_api
def test_a_message_continues_the_conversation_as_it_was(covey):
    first = covey.start(solo("think"))
    first.root.call("think", thought="한국어 \x1b[0m")
    before = first.root.request
    first.conclude("First answer")

    second = covey.resume("And now?")
    after = second.root.request
    assert after.messages[: len(before.messages)] == before.messages
    assert [each.text for each in after.messages[-2:]] == ["First answer", "And now?"]
    assert after.system == before.system
    second.conclude()
    assert second.events()[0]["session_id"] == first.events()[0]["session_id"]


def test_a_finished_session_with_no_message_makes_no_request(covey, model):
    covey.start(solo()).conclude("The answer")
    assert covey.resume("--last").finish().stdout == '"The answer"\n'
    assert len(model.requests()) == 1


def test_only_the_interrupted_tasks_go_on_under_their_ids(covey, model):
    first = covey.start(crew("think"))
    done, stopped, cut = first.root.spawn_all("worker", ["done", "stopped", "cut"])
    first.root.collect(done, "early result")
    stopped.arrive()
    first.root.stop(stopped)
    cut.call("think", thought="a whole step")
    cut.begin("half a reply")
    first.root.send(call("wait_background_agents"))
    first.await_events("tool_call", 7)
    first.kill()

    second = covey.resume()
    assert "half a reply" not in json.dumps(second.actor("cut").request.body)
    assert len(second.actor("cut").request.results) == 1
    second.actor("cut").say("late result")
    waited = json.loads(second.root.request.messages[-1].text)["tasks"]
    assert [(each["task_id"], each["output"]) for each in waited] == [(cut.id, "late result")]
    assert "early result" in second.root.view(done)
    assert "stopped" in second.root.view(stopped)
    second.conclude()

    assert endings(second) == {cut.id: "completed"}
    assert [len(model.requests(name)) for name in ("done", "stopped")] == [1, 1]
    assert second.event("session_finished")["usage"]["unmetered_requests"] == 1
    assert "1 request lost" in second.stderr


def test_a_call_that_was_running_is_reported_and_never_run_again(covey, processes, project):
    first = covey.start(solo("shell"), "--yolo")
    first.root.send(shell(f"echo ran >> log\n{processes.command()}"))
    processes.await_start()
    first.kill()

    second = covey.resume()
    assert "unknown" in second.root.request.messages[-1].text
    second.conclude()
    assert (project / "log").read_text() == "ran\n"


@pytest.mark.parametrize("cause", [signal.SIGKILL, signal.SIGTERM], ids=lambda each: each.name)
def test_a_transfer_finds_its_task_again(covey, cause):
    first = covey.start(crew())
    child = first.root.transfer("worker", "part")
    child.arrive()
    first.event("task_started")
    first.kill(cause)

    second = covey.resume()
    second.actor("part").say("the part")
    assert "the part" in second.root.request.messages[-1].text
    second.conclude()
    assert endings(second) == {child.id: "completed"}
    assert second.events("task_started") == []


def start_forked_skill(covey):
    skill = {"name": "poem", "description": "Verse.", "instructions": "Rhyme.", "context": "fork"}
    run = covey.start(solo("think", skills=[skill]))
    run.root.send(call("run_skill", name="poem", task="on rain"))
    run.actor(FORK).arrive()
    return run


@pytest.mark.parametrize("cause", [signal.SIGKILL, signal.SIGTERM], ids=lambda each: each.name)
def test_a_forked_skill_whose_call_was_cut_off_reports_in_a_notice(covey, model, cause):
    start_forked_skill(covey).kill(cause)

    model.play(lambda each: each.reply("Rain again." if each.request.subject == FORK else "Done"))
    assert covey.resume().finish().events("task_started") == []
    assert [each["output"] for each in model.requests(PROMPT)[-1].noticed] == ["Rain again."]


def test_such_a_result_outlasts_a_second_crash(covey, model):
    start_forked_skill(covey).kill()
    second = covey.resume()
    second.root.arrive()
    second.actor(FORK).say("Rain again.")
    second.event("task_finished")
    second.kill()

    model.play(lambda exchange: exchange.reply("Done"))
    covey.resume().finish()
    assert [each["output"] for each in model.requests(PROMPT)[-1].noticed] == ["Rain again."]


@pytest.mark.parametrize("cause", [signal.SIGTERM, signal.SIGHUP])
def test_work_that_a_shutdown_stopped_is_taken_up_again(covey, cause):
    first = covey.start(crew())
    lead = first.root.spawn("lead", "lead it")
    worker = lead.spawn("worker", "do it")
    worker.arrive()
    for parent in (lead, first.root):
        parent.say("I will wait.")
    first.await_events("message_added", 2, message="I will wait.")
    first.process.send_signal(cause)
    first.finish(128 + cause)
    assert f"covey run --session {first.events()[0]['session_id']}" in first.stderr

    second = covey.resume()
    second.actor("do it").say("done")
    assert second.actor("lead it").request.noticed[0]["output"] == "done"
    second.actor("lead it").say("led")
    assert [each["output"] for each in second.root.request.noticed] == ["led"]
    second.conclude()


def test_a_shutdown_costs_a_task_neither_its_text_nor_its_receipt(covey):
    first = covey.start(crew("filesystem"), "--allow", "write_file:path=./kept")
    worker = first.root.spawn("worker", "job")
    worker.exchange.reply("So far.", write("kept"), write("denied"))
    worker.arrive()
    first.process.terminate()
    first.finish(128 + signal.SIGTERM)

    second = covey.resume()
    second.actor("job").arrive()
    second.kill()

    third = covey.resume()
    third.actor("job").fail()
    end = third.event("task_finished")
    assert (end["output"], end["files_changed"]) == ("So far.", ["kept"])
    assert [denial["arguments"]["path"] for denial in end["denied"]] == ["denied"]


def test_a_task_that_is_cut_off_twice_before_it_begins_still_gets_its_text(covey, project):
    hooks = {"session_start": [{"type": "command", "command": "test -e go || sleep 300"}]}
    first = covey.start(crew(hooks=hooks))
    first.root.spawn("worker", "job")
    first.process.terminate()
    first.finish(128 + signal.SIGTERM)

    second = covey.resume()
    second.event("task_status", status="queued")
    second.kill()

    (project / "go").touch()
    assert covey.resume().actor("job").request.texts("user") == ["job"]


def test_a_message_that_once_came_late_does_not_run_a_task_again(covey):
    first = covey.start(crew())
    worker = first.root.spawn("worker", "job")
    first.root.collect(worker, "one")
    first.root.call("message_background_agent", task_id=worker.id, message="More.")
    first.root.collect(worker, "two")
    first.conclude()
    # As they are stored when the message arrives while the first result is being committed.
    [folder] = covey.sessions.iterdir()
    with closing(sqlite3.connect(folder / "journal.db")) as database, database:
        [posted] = database.execute("SELECT number FROM records WHERE text = 'More.'").fetchone()
        swap = "UPDATE records SET number = ? WHERE number = ?"
        database.executemany(swap, [(0, posted), (posted, posted - 1), (posted - 1, 0)])

    second = covey.resume("Again.")
    assert "two" in second.root.view(worker)
    assert second.conclude().events("task_status") == []


def test_work_that_the_user_stopped_stays_stopped(covey, model):
    first = covey.start(crew())
    first.root.spawn("worker", "do it").arrive()
    first.root.arrive()
    first.abort()
    count = len(model.requests())
    assert endings(covey.resume().finish(1)) == {}
    assert len(model.requests()) == count


def test_a_message_that_was_not_read_yet_survives(covey):
    first = covey.start(crew("think"))
    worker = first.root.spawn("worker", "do it")
    worker.arrive()
    first.root.call("message_background_agent", task_id=worker.id, message="in French")
    first.kill()

    again = covey.resume().actor("do it")
    again.call("think", thought="so")
    assert "\n".join(again.request.texts("user")).count("in French") == 1


def test_an_unread_message_survives_one_shutdown_after_another(covey, model):
    first = covey.start(crew())
    workers = first.root.spawn_all("worker", ["ahead", "behind"])
    for worker in workers:
        worker.arrive()
    covey.command("tasks", "message", "2", "in French")
    first.kill(signal.SIGTERM)
    second = covey.resume("--max-parallel", "1")
    second.actor("ahead").arrive()
    second.kill(signal.SIGTERM)

    model.play(lambda exchange: exchange.reply("Done"))
    result = covey.resume().finish().event("task_finished", task_id=workers[1].id)
    assert model.requests("behind")[-1].texts("user") == ["behind", "in French"]
    assert result["notes"] == []


def test_what_was_spent_still_counts_until_the_limit_is_raised(covey, model):
    first = covey.start(solo("think"), "--max-tokens", "1500")
    for thought in "ab":
        first.root.exchange.usage = THOUSAND
        first.root.send(call("think", thought=thought))
    first.finish(1)

    assert "1500" in covey.resume("More").finish(1).event("error")["error"].replace(",", "")
    covey.resume("--retry-failed").finish(1)
    assert len(model.requests()) == 2

    last = covey.resume("--retry-failed", "--max-tokens", "9000")
    last.root.exchange.usage = THOUSAND
    assert spent(last.conclude()) == 3000


def test_retry_failed_continues_a_task_after_a_quota_but_not_a_stopped_one(covey, model):
    first = covey.start(crew())
    poor, stopped = first.root.spawn_all("worker", ["poor", "stopped"])
    poor.exchange.refuse(429, "You exceeded your current quota", "insufficient_quota")
    stopped.arrive()
    first.root.stop(stopped)
    assert first.root.wait(poor)["tasks"][0]["status"] == "failed"
    first.conclude()
    assert endings(covey.resume().finish()) == {}

    second = covey.resume("--retry-failed")
    second.actor("poor").say("paid up")
    assert second.root.request.noticed[-1]["output"] == "paid up"
    assert endings(second.conclude()) == {poor.id: "completed"}


@both_runners
def test_retry_failed_asks_again_for_a_reply_that_was_withheld(covey, model):
    first = covey.start(crew())
    worker = first.root.spawn("worker", "job")
    worker.say("I was about to", ending="refusal")
    assert first.root.wait()["tasks"][0]["status"] == "failed"
    first.conclude()

    model.play(lambda exchange: exchange.reply("The whole answer."))
    end = covey.resume("--retry-failed").finish().event("task_finished")
    assert (end["status"], end["output"]) == ("completed", "The whole answer.")


def test_retry_failed_does_not_take_prose_for_an_answer_by_tool(covey, model):
    model.play(lambda exchange: exchange.reply("It is good."))
    covey.start(solo(structured_output=REVIEW)).finish(1)

    model.play(lambda exchange: exchange.reply("", call("__structured_output__", grade="good")))
    assert json.loads(covey.resume("--retry-failed", "--last").finish().stdout) == {"grade": "good"}


@both_runners
@pytest.mark.parametrize(("ending", "reason"), [("cap", "cut off"), ("refusal", "withheld")])
def test_a_crash_after_a_failed_reply_does_not_complete_its_task(covey, model, ending, reason):
    first = covey.start(crew())
    worker = first.root.spawn("worker", "job")
    worker.say("The first half of", ending=ending)
    first.root.wait()
    first.conclude()
    crash_after(covey, "message", "The first half of")

    model.play(lambda exchange: exchange.reply("Done"))
    end = covey.resume().finish().event("task_finished")
    assert (end["status"], end["output"]) == ("failed", "The first half of")
    assert reason in end["error"]
    assert len(model.requests("job")) == 1


def test_a_crash_does_not_run_the_calls_of_a_withheld_reply(covey, project):
    first = covey.start(solo("filesystem"), "--yolo")
    first.root.send(write("withheld"), ending="refusal")
    first.finish(1)
    crash_after(covey, "message", "write_file")

    assert "withheld the reply" in covey.resume().finish(1).event("error")["error"]
    assert not (project / "withheld").exists()


def test_a_crash_does_not_turn_prose_into_an_answer_by_tool(covey, model):
    model.play(lambda exchange: exchange.reply("It is good."))
    covey.start(solo(structured_output=REVIEW)).finish(1)
    crash_after(covey, "message", "It is good.")
    assert covey.resume("--last").finish(1).stdout == ""

    model.play(lambda exchange: exchange.reply("", call("__structured_output__", grade="good")))
    assert json.loads(covey.resume("--last", "--retry-failed").finish().stdout) == {"grade": "good"}


def test_an_answer_by_tool_is_not_asked_for_again_after_a_crash(covey, model):
    model.play(lambda exchange: exchange.reply("", call("__structured_output__", grade="good")))
    covey.start(solo(structured_output=REVIEW)).finish()
    crash_after(covey, "message", "good")

    assert json.loads(covey.resume("--last").finish().stdout) == {"grade": "good"}
    assert len(model.requests()) == 1


def test_rules_and_the_directory_are_kept_and_can_be_added_to(covey, project):
    (project / "inner").mkdir()
    flags = ["--allow", "write_file", "--deny", "write_file:path=a", "--working-dir", "inner"]
    covey.start(solo("filesystem"), *flags).conclude()

    second = covey.resume("--deny", "write_file:path=b", "Write them")
    second.root.do_all([write(name) for name in "abc"])
    second.conclude()
    assert [path.name for path in (project / "inner").iterdir()] == ["c"]


def test_a_compacted_history_comes_back_compacted(covey, model):
    first = covey.start(solo("think"))
    for number in range(3):
        first.root.call("think", thought=f"thought {number} " * 50)
    first.root.exchange.refuse(400, "maximum context length exceeded", "context_length_exceeded")
    model.play(lambda exchange: exchange.reply("The gist."))
    first.finish()
    assert first.events("session_compaction", status="completed")
    before = model.requests()[-1].messages

    covey.resume("Go on").finish()
    assert model.requests()[-1].messages[:-2] == before


@pytest.mark.parametrize("cause", [signal.SIGKILL, signal.SIGTERM], ids=lambda each: each.name)
def test_each_goes_on_with_the_lines_that_are_left(covey, model, project, cause):
    (project / "lines").write_text("a\nb\nc\n")
    model.play(lambda exchange: exchange.request.subject != "Do b" and exchange.reply("first"))
    first = covey.start(solo(), "--each", "lines", messages=["Do {}"])
    first.await_events("task_finished", 2)
    first.actor("Do b").arrive()
    first.kill(cause)

    model.play(lambda exchange: exchange.reply("second"))
    assert covey.resume("--last").finish().stdout.split() == ['"first"', '"second"', '"first"']


def test_each_prints_and_judges_the_latest_result_of_every_line(covey, model, project):
    (project / "lines").write_text("a\nb\n")
    first = covey.start(solo(), "--each", "lines", messages=["Do {}"])
    first.actor("Do a").fail()
    first.actor("Do b").say("B")
    first.finish(3)
    second = covey.resume("--last", "--retry-failed")
    second.actor("Do a").say("A")
    assert second.finish().stdout.split() == ['"A"', '"B"']

    covey.command("tasks", "message", "2", "Again")
    with closing(covey.control()) as control:
        model.inbox("Do b").get(timeout=PATIENCE_SECONDS).refuse(400, "no more")
        control.await_exit()
    assert covey.resume("--last").finish(3).stdout.split() == ['"A"', "null"]


@pytest.mark.parametrize("cause", [signal.SIGKILL, signal.SIGTERM], ids=lambda each: each.name)
def test_messages_that_had_not_had_their_turn_get_it_once(covey, model, cause):
    first = covey.start(solo(), messages=[PROMPT, "Second", "Third"])
    first.root.say("One")
    first.root.arrive()
    first.kill(cause)

    model.play(lambda exchange: exchange.reply("Done"))
    covey.resume("Fourth").finish()
    covey.resume().finish()
    assert model.requests()[-1].texts("user") == [PROMPT, "Second", "Third", "Fourth"]
    assert len(model.requests()) == 5


@pytest.mark.parametrize("is_live", [True, False])
def test_stopping_drops_those_messages_for_good(covey, model, is_live):
    first = covey.start(solo(), messages=[PROMPT, "Second"])
    first.root.arrive()
    if is_live:
        first.abort()
    else:
        first.kill()
        covey.command("tasks", "stop", "--all")
    again = covey.resume()
    again.finish(1)
    assert len(model.requests()) == 1


def test_what_a_server_did_not_count_is_still_spent(covey, model):
    model.play(lambda each: each.reply("word " * 300, call("think", thought=str(each.number))))
    covey.start(with_model(solo("think"), track_usage=False), "--max-tokens", "5000").finish(1)
    before = len(model.requests())
    assert covey.resume("More").finish(1).event("error")["code"] == "max_tokens"
    assert len(model.requests()) == before


def test_leaving_the_files_autonomous_mode_lasts(covey, project):
    first = covey.start(solo("filesystem", safety="autonomous"))
    first.root.arrive()
    with closing(covey.control()) as control:
        assert control.ask(b'{"command":"safety","id":1}') == {"reply": 1}
    first.conclude()

    second = covey.resume("Write it")
    assert "requires user confirmation" in second.root.do(write("file"))
    second.conclude()


def test_a_script_given_by_flag_is_found_from_another_folder(covey, project):
    (project / "script.yaml").write_text("root: [steps: [say: 'got {{message}}']]")
    covey.start(solo(), "--model", "root=scripted/script.yaml", "--session", "named").finish()
    covey.directory = covey.home
    assert covey.resume("--session", "named", "--last", "more").finish().stdout == '"got more"\n'


def test_two_processes_cannot_run_one_session(covey):
    first = covey.start(solo())
    first.root.arrive()
    assert "is running in another process" in covey.resume("Hello").finish(1).stderr
    first.conclude()


def test_a_session_can_be_named(covey):
    covey.start(solo(), "--session", "nightly").conclude("One")
    again = covey.launch("run", "--exec", "--session", "nightly", "And then?")
    assert again.root.request.texts("assistant") == ["One"]
    again.conclude()


@pytest.mark.parametrize(
    ("name", "complaint"),
    [("-1", "there is no session yet"), ("../x", "no session's ID"), ("typo", "no session typo")],
)
def test_a_session_that_does_not_exist_is_an_error(covey, name, complaint):
    run = covey.start(solo(), "--session", name, messages=[]).finish(1)
    assert complaint in run.stderr
    assert list(covey.sessions.glob("*")) == []


def test_a_changed_team_is_named_and_one_that_lacks_an_agent_is_refused(covey):
    first = covey.start(crew())
    first.root.spawn("worker", "do it").arrive()
    first.kill()

    covey.save({"agents": {"root": agent()}})
    assert "used the agent 'worker'" in covey.resume().finish(1).stderr

    covey.save(crew(instruction="Be brief."))
    second = covey.resume()
    assert "Be brief." in second.actor("do it").request.system
    assert "the team has changed" in second.stderr


def test_the_prompt_survives_a_crash_before_the_first_reply(covey):
    first = covey.start(solo())
    first.root.arrive()
    first.kill()
    assert covey.resume().root.request.texts("user") == [PROMPT]
