"""Workers, the server and the session each die or go silent, and every result still counts once."""

import json
import signal
from contextlib import closing

import pytest
from support import PATIENCE_SECONDS
from support.launcher import LONG_LEASE
from support.messages import call, shell
from support.nats import Cable
from support.teams import crew

pytestmark = pytest.mark.slow

JOBS = [f"job {number}" for number in range(50)]
SLOTS = 4
# For the tests that wait for a lease to end.
SHORT_LEASE = ("--lease", "4s")


class Fleet:
    """Two workers with all their slots taken, and a root that waits for 50 tasks."""

    def __init__(self, covey, model, lease):
        self._model = model
        team = {**crew("shell"), "models": {"main": {"provider_opts": {"context_size": 10**6}}}}
        self.workers = {
            name: covey.start_worker(covey.save(team), "--name", name, "--max-parallel", str(SLOTS))
            for name in ("one", "two")
        }
        self.run = covey.start(team, "--yolo", *covey.queue_flags, *lease)
        tasks = {task.id: task for task in self.run.root.spawn_all("worker", JOBS)}
        self.run.root.send(call("wait_background_agents"))
        self.run.await_events("tool_call", len(JOBS) + 1)
        self.run.await_events("task_attempt", 2 * SLOTS, state="began")
        self.held = {name: [] for name in self.workers}
        for event in self.run.events("task_attempt", state="began")[: 2 * SLOTS]:
            tasks[event["task_id"]].arrive()
            self.held[event["worker"]].append(tasks[event["task_id"]])
        self.ids = list(tasks)

    def answer_from_now_on(self, *names):
        """Answers each new request, and those that the named workers have made."""
        self._model.play(self._play)
        for name in names:
            for task in self.held[name]:
                self._play(task.exchange)
        for subject in JOBS:
            while not self._model.inbox(subject).empty():
                self._play(self._model.inbox(subject).get())

    @staticmethod
    def _play(exchange):
        subject = exchange.request.subject
        if subject in JOBS:
            exchange.reply(f"Answer to {subject}.")
        return subject in JOBS

    def check_results(self, run):
        """Returns the receipts by task ID."""
        [report] = run.root.request.texts("tool")[len(JOBS) :]
        entries = json.loads(report)["tasks"]
        assert [(each["task_id"], each["status"], each["output"]) for each in entries] == [
            (task_id, "completed", f"Answer to {job}.")
            for task_id, job in zip(self.ids, JOBS, strict=True)
        ]
        assert run.root.request.notices == []
        run.conclude()
        assert sorted(event["task_id"] for event in run.events("task_finished")) == sorted(self.ids)
        return {each["task_id"]: each["receipt"] for each in entries}


def notes(receipt):
    return "\n".join(receipt.get("notes", []))


def test_a_killed_workers_tasks_go_to_the_other(covey, model):
    fleet = Fleet(covey, model, SHORT_LEASE)
    fleet.workers["one"].process.kill()
    fleet.workers["one"].finish(-signal.SIGKILL)
    fleet.answer_from_now_on("two")

    receipts = fleet.check_results(fleet.run)
    assert len(fleet.held["one"]) == SLOTS
    for task in fleet.held["one"]:
        assert "restarted after attempt 1 on the worker one was lost" in notes(receipts[task.id])
        assert fleet.run.event("task_attempt", task_id=task.id, attempt=2)["worker"] == "two"


def test_a_worker_frozen_past_its_lease_neither_reports_nor_acts_when_it_thaws(
    covey, model, project
):
    fleet = Fleet(covey, model, SHORT_LEASE)
    frozen = fleet.workers["one"]
    frozen.process.send_signal(signal.SIGSTOP)
    try:
        talker, *doers = fleet.held["one"]
        talker.say("A stale answer.")
        for task in doers:
            task.send(shell("touch stale"))
        fleet.run.await_events("task_attempt", SLOTS, worker="one", state="lost")
    finally:
        frozen.process.send_signal(signal.SIGCONT)
    for task in fleet.held["one"]:
        frozen.await_stderr(f"{task.id} is given up")
    fleet.answer_from_now_on("two")

    fleet.check_results(fleet.run)
    frozen.process.terminate()
    frozen.finish()
    assert not (project / "stale").exists()
    assert "stale" not in fleet.run.stdout


@pytest.mark.parametrize("loses_its_disk", [False, True])
def test_a_restart_of_the_server_restarts_no_task(covey, model, loses_its_disk):
    fleet = Fleet(covey, model, LONG_LEASE)
    covey.nats.close()
    fleet.run.await_stderr("is out of reach")
    fleet.answer_from_now_on("one", "two")
    covey.nats.restart(loses_its_disk)

    fleet.check_results(fleet.run)
    assert [len(model.requests(job)) for job in JOBS] == [1] * len(JOBS)


def test_a_killed_session_is_resumed_and_its_old_attempts_are_ended(covey, model):
    fleet = Fleet(covey, model, LONG_LEASE)
    stale = [task.exchange for tasks in fleet.held.values() for task in tasks]
    fleet.run.process.kill()
    fleet.run.finish(-signal.SIGKILL)
    fleet.answer_from_now_on()
    resumed = covey.resume()

    assert all(exchange.is_disconnected(PATIENCE_SECONDS) for exchange in stale)
    receipts = fleet.check_results(resumed)
    for name, tasks in fleet.held.items():
        for task in tasks:
            assert resumed.event("task_attempt", task_id=task.id, attempt=2)["worker"] == name
    assert "the session was interrupted" in notes(receipts[fleet.held["one"][0].id])


def test_a_call_with_side_effects_is_reported_and_not_repeated(covey, project, processes):
    team = crew("shell")
    first = covey.start_worker(covey.save(team), "--name", "first")
    run = covey.start(team, "--yolo", *covey.queue_flags, *LONG_LEASE)
    task = run.root.spawn("worker", "job")
    task.send(shell("echo once >> log; " + processes.command()))
    processes.await_start()
    first.abort()
    assert processes.survivors() == []

    covey.start_worker("team.yaml", "--name", "second")
    assert "unknown" in task.results()[0]
    assert "may now be on another machine" in task.request.messages[-1].text
    receipt = run.root.collect(task, "I checked.")["receipt"]
    assert "attempt 1 had made calls with side effects (shell)" in notes(receipt)
    assert (project / "log").read_text() == "once\n"


def test_a_parent_that_loses_its_worker_keeps_its_tasks_and_hears_of_each_once(covey):
    first = covey.start_worker(covey.save(crew()), "--agent", "lead")
    covey.start_worker("team.yaml", "--agent", "worker")
    run = covey.start(crew(), *covey.queue_flags, *LONG_LEASE)
    lead = run.root.spawn("lead", "organise")
    lead.send(
        call("run_background_agent", agent="worker", task="apart"),
        call("wait_background_agents"),
        call("transfer_task", agent="worker", task="in line"),
    )
    apart, in_line = run.actor("apart"), run.actor("in line")
    apart.arrive()
    in_line.arrive()
    first.abort()
    run.event("task_attempt", task_id=lead.id, state="lost")
    apart.say("From apart.")
    in_line.say("From the line.")

    covey.start_worker("team.yaml", "--agent", "lead")
    told = "".join(message.text for message in lead.request.messages)
    assert (told.count("From apart."), told.count("From the line.")) == (1, 1)
    assert len(run.events("task_started")) == 3


def test_stop_reaches_a_worker_that_was_cut_off_when_it_returns(covey, processes):
    team = crew("shell")
    run = covey.start(team, "--yolo", *covey.queue_flags, *LONG_LEASE)
    with closing(Cable(covey.nats)) as cable:
        worker = covey.start_worker("team.yaml", "--queue", cable.url)
        task = run.root.spawn("worker", "job")
        task.send(shell(processes.command()))
        processes.await_start()
        cable.unplug()
        run.root.send(call("stop_background_agent", task_id=task.id))
        run.event("task_status", task_id=task.id, status="stopping")
        worker.await_stderr("out of reach")
        assert processes.survivors() != []

        cable.plug()
        assert "stopped" in run.root.results()[0]
        assert processes.survivors() == []


def test_a_worker_that_stays_cut_off_stops_its_work_and_the_receipt_says_so(covey, processes):
    team = crew("shell")
    run = covey.start(team, "--yolo", *covey.queue_flags, *SHORT_LEASE)
    with closing(Cable(covey.nats)) as cable:
        covey.start_worker("team.yaml", "--queue", cable.url, "--name", "far")
        task = run.root.spawn("worker", "job")
        task.send(shell(processes.command()))
        processes.await_start()
        cable.unplug()

        assert "the worker far did not confirm the end of its work" in run.root.stop(task)
        assert processes.survivors(after_seconds=PATIENCE_SECONDS) == []


def test_a_task_that_keeps_losing_its_worker_fails(covey):
    run = covey.start(crew(), *covey.queue_flags, *LONG_LEASE)
    task = run.root.spawn("worker", "job")
    for _ in range(5):
        worker = covey.start_worker("team.yaml")
        run.next_exchange("job")
        worker.abort()
    assert "it lost its worker 5 times in a row" in task.outcome["error"]


def test_a_call_that_comes_with_a_conversation_is_never_run(covey, project):
    hold = {"type": "command", "command": "test -e go || sleep 300"}
    team = crew("shell", hooks={"tool_input_transform": [{"hooks": [hold]}]})
    first = covey.start_worker(covey.save(team))
    run = covey.start(team, "--yolo", *covey.queue_flags, *LONG_LEASE)
    task = run.root.spawn("worker", "job")
    task.send(shell("touch made"))
    run.event("token_usage", task_id=task.id)
    first.abort()
    assert run.events("tool_call", task_id=task.id) == []

    (project / "go").touch()
    covey.start_worker("team.yaml")
    assert "unknown" in task.results()[0]
    assert not (project / "made").exists()
