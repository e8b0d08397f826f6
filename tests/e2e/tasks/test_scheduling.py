"""Slots, queueing and depth."""

import re
from itertools import pairwise

from support import and_remote, both_apis
from support.messages import call
from support.teams import agent, crew

pytestmark = and_remote(both_apis)

LEVELS = [f"level{depth}" for depth in range(12)]
CHAIN = {
    "agents": {name: agent(delegates_to=[below]) for name, below in pairwise(LEVELS)}
    | {LEVELS[-1]: agent()}
}


def hand_down(run, parent, depth):
    """Starts the task at `depth`, by turns in line and in the background, and blocks on it."""
    name = LEVELS[depth]
    if depth % 2 == 0:
        return parent.transfer(name, name)
    parent.send(call("run_background_agent", agent=name, task=name), call("wait_background_agents"))
    return run.actor(name)


def descend(run):
    """Returns the root and the tasks at depths 1 to 10."""
    actors = [run.root]
    for depth in range(1, 11):
        actors.append(hand_down(run, actors[-1], depth))
    return actors


def test_a_mixed_chain_ten_deep_finishes_with_one_slot(covey):
    run = covey.start(CHAIN, "--max-parallel", "1")
    actors = descend(run)
    for child, parent in pairwise(reversed(actors)):
        child.say(f"answer of {child.subject}.")
        assert f"answer of {child.subject}." in parent.results()[-1]
    run.conclude()

    tasks = actors[1:]
    parents = [event["parent_task_id"] for event in run.events("task_started")]
    assert parents == [None, *(task.id for task in tasks[:-1])]
    assert [task.outcome["status"] for task in tasks] == ["completed"] * 10


def test_depth_11_is_refused_for_both_kinds(covey):
    run = covey.start(CHAIN)
    deepest = descend(run)[-1]
    for tool in ("run_background_agent", "transfer_task"):
        refusal = deepest.call(tool, agent="level11", task="too deep")
        assert refusal.startswith("delegation depth limit exceeded")
    assert len(run.abort().events("task_started")) == 10


def test_a_sleeping_parent_holds_no_slot(covey):
    run = covey.start(crew(), "--max-parallel", "2")
    lead = run.root.spawn("lead", "organise")
    first = lead.spawn("worker", "first")
    first.arrive()
    second = run.root.spawn("worker", "second")
    assert "Status:  queued" in run.root.view(second)

    lead.say("I will sleep until it ends.")
    second.arrive()
    assert "Status:  running" in run.root.view(lead), "only a task that never ran is queued"


def test_tasks_beyond_max_parallel_queue_and_start_in_order(covey, model):
    run = covey.start(crew(), "--max-parallel", "3")
    workers = run.root.spawn_all("worker", [f"job {number}" for number in range(8)])
    for ended, worker in enumerate(workers):
        in_flight = workers[ended : ended + 3]
        for each in in_flight:
            each.arrive()
        assert sum(bool(model.requests(each.subject)) for each in workers) == ended + len(in_flight)
        assert run.root.list().count("Status:  queued") == len(workers[ended + 3 :])
        assert run.root.collect(worker, "done")["status"] == "completed"
    run.conclude()


def test_by_default_32_tasks_run_at_once(covey):
    run = covey.start(crew())
    workers = run.root.spawn_all("worker", [f"job {number}" for number in range(34)])
    for worker in workers[:32]:
        worker.arrive()
    assert re.findall(r"Status:  (\w+)", run.root.list()) == ["running"] * 32 + ["queued"] * 2
