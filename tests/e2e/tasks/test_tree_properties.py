"""What holds of the task tree whatever its agents, its user and its process do.

COVEY_SEEDS=100:400 tries other seeds. support/chaos.py checks the slots as it plays.
"""

import json
import os
from collections import Counter, defaultdict

import pytest
from support.chaos import TOKENS_PER_REPLY, Chaos, lineage
from support.run import PROMPT

SEEDS = range(*map(int, os.environ.get("COVEY_SEEDS", "0:4").split(":")))
STEPS = 150
WORK = {"user_message", "message_added", "tool_call", "tool_call_response", "token_usage"}


def tokens(event):
    return event["usage"]["input_tokens"] + event["usage"]["output_tokens"]


class Story:
    """The stored events, by the name of their task, beside what the model was last shown."""

    def __init__(self, covey, model):
        self.events = json.loads(covey.command("sessions", "export", "--json").stdout)["events"]
        starts = [event for event in self.events if event["type"] == "task_started"]
        self.names = {None: PROMPT} | {event["task_id"]: event["task"] for event in starts}
        self.by_name = defaultdict(list)
        for event in self.events:
            self.by_name[self.names[event.get("task_id")]].append(event)
        self.tasks = [event["task"] for event in starts]
        self.last_requests = {request.subject: request for request in model.requests()}

    def of(self, name, *kinds):
        return [event for event in self.by_name[name] if event["type"] in kinds]

    def has_completed(self, name):
        return name == PROMPT or self.of(name, "task_finished")[-1]["status"] == "completed"


def check_each_run_ends_once_and_after_its_children(story):
    assert len(story.tasks) == len(set(story.tasks)), "a call started two tasks"
    live = set()
    for event in story.events:
        name, kind = story.names[event.get("task_id")], event["type"]
        if kind == "task_started" or (kind, event.get("status")) == ("task_status", "queued"):
            assert set(lineage(name)[1:-1]) <= live, f"{name} runs below a task that has ended"
            live.add(name)
        elif kind == "task_finished":
            assert [each for each in live if name in lineage(each)] == [name]
            live.remove(name)
        elif name != PROMPT and (kind in WORK or kind == "task_status"):
            assert name in live, f"{name} went on after its end"
    assert live == set()


def check_statuses_are_true(story, chaos):
    for name in story.tasks:
        line = set(lineage(name))
        for end in story.of(name, "task_finished"):
            if end["status"] == "completed":
                assert end["output"] in chaos.answers[name]
            elif end["status"] == "failed":
                assert (line & chaos.budgeted) if end["limit"] else name in chaos.refused
            else:
                causes = chaos.aimed_at | (chaos.refused - {name})
                assert line & causes or chaos.was_suspended, f"nothing stopped {name}"


def check_each_result_is_reported_once(story):
    for name in story.tasks:
        kinds = [event["type"] for event in story.of(name, "task_finished", "task_reported")]
        assert kinds[0] == "task_finished"
        assert "task_reported task_reported" not in " ".join(kinds), name
        parent = lineage(name)[-2]
        if story.has_completed(name) and story.has_completed(parent):
            answer = story.of(name, "task_finished")[-1]["output"]
            shown = [message.text for message in story.last_requests[parent].messages]
            assert answer in "".join(shown), f"the result of {name} was lost"
    for request in story.last_requests.values():
        noticed = [task["output"] for task in request.noticed if task["status"] == "completed"]
        assert len(noticed) == len(set(noticed))


def check_messages_are_read_once(story, chaos):
    results = [event["response"] for event in story.events if event["type"] == "tool_call_response"]
    for name, messages in chaos.messages.items():
        read = "".join(event["message"] for event in story.of(name, "user_message"))
        assert all(read.count(message) <= 1 for message in messages), name
    for name in story.tasks:
        ends = story.of(name, "task_finished")
        accepted = sum(text.startswith(f"Task {ends[0]['task_id']} ") for text in results)
        read = "".join(event["message"] for event in story.of(name, "user_message"))
        was_dropped = "ended before it read" in json.dumps(story.of(name, "warning"))
        if not was_dropped and all(end["status"] == "completed" for end in ends):
            assert read.count("message ") >= accepted, f"a message to {name} was lost"


def check_totals_add_up(story, chaos):
    spent = Counter()
    for name in story.by_name:
        spent[name] = sum(map(tokens, story.of(name, "token_usage")))
        kept = len(story.of(name, "message_added"))
        counted = [
            e for e in story.of(name, "token_usage") if "estimated_requests" not in e["usage"]
        ]
        assert kept <= sum(map(tokens, counted)) / TOKENS_PER_REPLY <= chaos.replies[name], name
    for name in story.tasks:
        assert tokens(story.of(name, "task_finished")[-1]) == spent[name], name
    assert tokens(chaos.runs[-1].event("session_finished")) == spent.total()


def check_all_that_was_printed_is_stored(story, chaos):
    for run in chaos.runs:
        for end in run.events("task_finished"):
            assert end in story.by_name[story.names[end["task_id"]]]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_invariants_hold_in_a_random_session(covey, model, seed):
    chaos = Chaos(covey, model, seed)
    chaos.play(STEPS)
    story = Story(covey, model)

    check_each_run_ends_once_and_after_its_children(story)
    check_statuses_are_true(story, chaos)
    check_each_result_is_reported_once(story)
    check_messages_are_read_once(story, chaos)
    check_totals_add_up(story, chaos)
    check_all_that_was_printed_is_stored(story, chaos)
