"""Plays a whole session at random: every agent's model, the user, and crashes.

The seed fixes the series of choices. Which requests there are to choose from also depends on
timing, so a seed may take other turns when it is run again.
"""

import contextlib
import itertools
import json
import queue
import random
import signal
import time
from collections import Counter, defaultdict

from . import PATIENCE_SECONDS
from .messages import Usage, call
from .run import PROMPT
from .teams import agent

SLOTS = 3
TOKENS_PER_REPLY = 1000
AGENTS = ["root", "lead", "aide", "worker"]  # each delegates to the next
TEAM = {
    "agents": {
        name: agent(
            "think", delegates_to=AGENTS[depth + 1 : depth + 2], max_consecutive_tool_calls=1000
        )
        for depth, name in enumerate(AGENTS)
    }
}
EXIT_CODES = (0, 1, 128 + signal.SIGTERM, -signal.SIGTERM, -signal.SIGKILL)
PROBES = [f"{PROMPT}/probe {number}" for number in range(SLOTS)]


def lineage(name):
    """A task's name is its parent's, a slash and a number. Returns it and its ancestors."""
    return list(itertools.accumulate(name.split("/"), lambda above, part: f"{above}/{part}"))


class Chaos:
    def __init__(self, covey, model, seed):
        self.answers = defaultdict(list)  # these three are by the name of a task
        self.messages = defaultdict(list)
        self.replies = Counter()
        self.refused, self.budgeted, self.aimed_at = set(), set(), set()
        self.was_suspended = False
        self.runs = []
        self._covey = covey
        self._model = model
        self._chance = random.Random(seed)
        self._numbers = itertools.count(1)
        self._arrivals = queue.SimpleQueue()
        self._held = []
        self._ids = {}
        self._has_erred = set()
        self._has_sent_probes = False
        model.play(self._claim)

    def play(self, steps):
        self.runs.append(self._covey.start(TEAM, f"--max-parallel={SLOTS}"))
        for _ in range(steps):
            while not self._await_request():
                self._resume()
            moves = {self._reply: 92, self._interfere: 5, self._crash: 2, self._suspend: 1}
            self._choose(moves)()
        self._wind_down()

    def _claim(self, exchange):
        """Runs on the server's threads."""
        self._arrivals.put(exchange)
        return True

    def _choose(self, weights):
        return self._chance.choices(list(weights), list(weights.values()))[0]

    def _await_request(self, is_wanted=lambda exchange: True):
        """Returns false if covey has exited instead."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            while not self._arrivals.empty():
                self._held.append(self._arrivals.get())
            self._held = [each for each in self._held if not each.is_disconnected()]
            of_tasks = [each for each in self._held if each.request.subject != PROMPT]
            # A worker's slots come on top of the session's.
            assert len(of_tasks) <= SLOTS or self._covey.runner == "remote"
            if any(map(is_wanted, self._held)):
                return True
            if self.runs[-1].process.poll() is not None:
                return False
            assert time.monotonic() < deadline, "the session is stuck: a slot or a wake-up is lost"
            with contextlib.suppress(queue.Empty):
                self._held.append(self._arrivals.get(timeout=0.02))

    def _take(self, exchanges):
        exchange = self._chance.choice(sorted(exchanges, key=lambda each: each.request.subject))
        self._held.remove(exchange)
        exchange.usage = Usage(fresh_input=TOKENS_PER_REPLY - 100, output=100)
        self.replies[exchange.request.subject] += 1
        return exchange, exchange.request.subject

    def _reply(self):
        exchange, name = self._take(self._held)
        is_leaf = name.count("/") == len(AGENTS) - 1
        move = self._choose({"answer": 3, "refuse": 0.4, "err": 0.1, "call": 2 if is_leaf else 7})
        if move == "answer":
            self._answer(exchange, name)
        elif move == "refuse":
            self.refused.add(name)
            exchange.refuse(400, "unwell", "invalid_request_error")
        elif move == "err" and name not in self._has_erred:
            self._has_erred.add(name)  # once, so that the retry cannot be the last
            exchange.refuse(500, "try again")
        elif is_leaf:
            exchange.reply("Thinking.", call("think", thought="so"))
        else:
            exchange.reply("Next.", *(self._call(name) for _ in range(self._chance.randint(1, 3))))

    def _answer(self, exchange, name):
        self.answers[name].append(f"answer {next(self._numbers)}.")
        exchange.reply(self.answers[name][-1])

    def _descendant(self, name):
        """The name of one that is known by now, or None. The newest are the likeliest to live."""
        for run in self.runs[-2:]:
            self._ids.update({each["task"]: each["task_id"] for each in run.events("task_started")})
        known = [each for each in self._ids if each.startswith(f"{name}/")]
        return self._chance.choice(known[-8:]) if known else None

    def _letter(self, name):
        self.messages[name].append(f"message {next(self._numbers)}.")
        return self.messages[name][-1]

    def _call(self, name):
        target = self._descendant(name)
        aimed = {"message": 3, "stop": 2, "view": 1, "wait for it": 1} if target else {}
        move = self._choose({"spawn": 4, "budget": 1, "transfer": 1, "wait": 2, **aimed})
        if move == "wait":
            return call("wait_background_agents", mode=self._chance.choice(["all", "any"]))
        if move == "wait for it":
            return call("wait_background_agents", task_ids=[self._ids[target]])
        if move == "message":
            message = self._letter(target)
            return call("message_background_agent", task_id=self._ids[target], message=message)
        if move == "stop":
            self.aimed_at.add(target)
        if move in aimed:
            return call(f"{move}_background_agent", task_id=self._ids[target])
        return self._spawn(name, move)

    def _spawn(self, name, move):
        child = f"{name}/{next(self._numbers)}"
        arguments = {"agent": AGENTS[child.count("/")], "task": child}
        if move == "budget":
            self.budgeted.add(child)
            arguments["max_tokens"] = TOKENS_PER_REPLY * self._chance.randint(1, 6)
        return call("transfer_task" if move == "transfer" else "run_background_agent", **arguments)

    def _interfere(self):
        """As `covey tasks` would, but without waiting for the outcome."""
        target = self._descendant(PROMPT)
        if not target:
            return
        command = {"command": self._chance.choice(["stop", "message"]), "task": self._ids[target]}
        if command["command"] == "stop":
            self.aimed_at.add(target)
        else:
            command["text"] = self._letter(target)
        with contextlib.suppress(OSError), contextlib.closing(self._covey.control()) as control:
            control.socket.sendall(json.dumps(command).encode() + b"\n")

    def _crash(self, number=signal.SIGKILL):
        """Just after a reply, so that it falls among the steps that the reply sets off."""
        self._reply()
        time.sleep(self._chance.choice([0, 0.001, 0.003, 0.01]))  # only moves the point
        self.runs[-1].process.send_signal(number)
        self._resume()

    def _suspend(self):
        self.was_suspended = True
        self._crash(signal.SIGTERM)

    def _resume(self):
        """A session that had ended, or may have, is given more to do."""
        run = self.runs[-1]
        exit_code = run.process.wait(PATIENCE_SECONDS)
        assert exit_code in EXIT_CODES, run.stderr
        run.finish(exit_code)
        assert exit_code != 1 or PROMPT in self.refused, run.stderr
        has_ended = exit_code in (0, 1)
        if exit_code == 1 and self._chance.random() < 0.5:
            self.runs.append(self._covey.resume("--retry-failed"))
        elif has_ended or self._chance.random() < 0.3:
            self.runs.append(self._covey.resume(self._letter(PROMPT)))
        else:
            self.runs.append(self._covey.resume())

    def _wind_down(self):
        """All answer at once, but for the probes, which must first hold every slot together."""
        has_released_probes = False

        def is_wanted(exchange):
            nonlocal has_released_probes
            has_released_probes |= {each.request.subject for each in self._held} >= set(PROBES)
            return has_released_probes or exchange.request.subject not in PROBES

        while (has_request := self._await_request(is_wanted)) or not has_released_probes:
            if not has_request:
                self._has_sent_probes = False
                self._resume()
                continue
            exchange, name = self._take(list(filter(is_wanted, self._held)))
            if name == PROMPT and not self._has_sent_probes:
                self._has_sent_probes = True
                spawns = [call("run_background_agent", agent="lead", task=each) for each in PROBES]
                exchange.reply("Probing.", *spawns)
            else:
                self._answer(exchange, name)
        self.runs[-1].finish()
