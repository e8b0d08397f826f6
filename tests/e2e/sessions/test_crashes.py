"""A session that is killed again and again, and resumed each time."""

import json
import random
import time
from collections import Counter

import pytest
from support.messages import Usage, call, shell
from support.run import PROMPT
from support.teams import crew

KILLS = 50
STEPS = {"one": 1, "two": 3, "three": 6, "four": 10}
ENDLESS = "five"  # it goes on until the killing is over, so there is always something to cut short
MOMENTS = ["agent_choice", "token_usage", "message_added", "tool_call", "tool_call_response"]


class Script:
    """Answers from the request alone, as a model would, but only as often as it is let."""

    def __init__(self):
        self.permits = Counter()
        self.is_free = False
        self.finished = set()
        self.late_requests = []

    def __call__(self, exchange):
        subject = exchange.request.subject
        if subject in self.finished:
            self.late_requests.append(subject)
        if not self.is_free and self.permits[subject] <= 0:
            return True
        self.permits[subject] -= 1
        exchange.usage = Usage(fresh_input=900, output=100)
        return self.lead(exchange) if subject == PROMPT else self.work(exchange)

    def lead(self, exchange):
        if not exchange.request.results:
            names = [*STEPS, ENDLESS]
            spawns = [call("run_background_agent", agent="worker", task=name) for name in names]
            return exchange.reply("Starting.", *spawns)
        if len(results_in(exchange.request)) < 5:
            return exchange.reply("Waiting.", call("wait_background_agents", mode="any"))
        return exchange.reply("All five are in.")

    def work(self, exchange):
        name, step = exchange.request.subject, len(exchange.request.results)
        if step >= STEPS.get(name, 0 if self.is_free else 2 * KILLS):
            return exchange.reply(f"result of {name}")
        return exchange.reply("Next.", shell(f"echo {name} {step} >> lines"))


def results_in(request):
    waits = [json.loads(text) for text in request.results.values() if text.startswith("{")]
    tasks = [task for report in waits + request.notices for task in report["tasks"]]
    return [task["output"] for task in tasks if task["status"] == "completed"]


@pytest.mark.slow
def test_fifty_kills_lose_no_result_and_repeat_no_call(covey, model, project):
    chance = random.Random(2026)
    script = Script()
    model.play(script)
    names = {}

    for life in range(KILLS):
        script.permits = Counter({name: chance.choice([0, 0, 1]) for name in STEPS})
        # The last request of the run that was killed may arrive late, and take one permit.
        script.permits.update({PROMPT: 1, ENDLESS: 2})
        run = covey.resume() if life else covey.start(crew("shell"), "--yolo")
        run.event(chance.choice(MOMENTS), agent_name="worker" if life > 1 else "root")
        time.sleep(chance.choice([0, 0, 0.001, 0.003, 0.01, 0.02]))  # only moves the point
        run.kill()
        names.update({each["task_id"]: each["task"] for each in run.events("task_started")})
        script.finished.update(names.get(each["task_id"]) for each in run.events("task_finished"))

    script.is_free = True
    total = covey.resume().finish().event("session_finished")

    last = {name: model.requests(name)[-1] for name in [PROMPT, *STEPS, ENDLESS]}
    assert sorted(results_in(last[PROMPT])) == sorted(f"result of {n}" for n in [*STEPS, ENDLESS])
    assert script.late_requests == []

    lines = (project / "lines").read_text().splitlines()
    assert len(lines) == len(set(lines))
    for name in [*STEPS, ENDLESS]:
        for step, result in enumerate(last[name].results.values()):
            assert f"{name} {step}" in lines or "unknown" in result

    committed = sum(len(request.texts("assistant")) + 1 for request in last.values())
    usage = total["usage"]
    assert 0 < len(model.requests()) - committed <= usage["unmetered_requests"]
    assert usage["estimated_requests"] == usage["unmetered_requests"]
    # A lost request is charged 512 tokens of output, and the mock counts 100 for each reply.
    assert usage["output_tokens"] == 100 * committed + 512 * usage["estimated_requests"]
