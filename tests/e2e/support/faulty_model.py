"""The soak's model, which keeps its own account of what it did and of which tasks must fail."""

import json
import random
import threading
import time
from collections import Counter

from .messages import Usage, call, shell

WORKERS_PER_LEAD = 9
TRIES = 5
BYTES_PER_TOKEN = 4
DOOMED_SHARE = 0.005  # of tasks, whose every reply is reset
OPENING = "Let me see"


def stall(exchange, _chance):
    exchange.stream.text(OPENING)
    exchange.abandon()
    return OPENING


def reset(exchange, _chance):
    exchange.stream.text(OPENING)
    exchange.reset()
    return OPENING


def cut_call(exchange, _chance):
    arguments = '{"cmd": "touch ne'
    exchange.stream.call("call_cut", "shell", [arguments])
    exchange.end_body()
    return arguments


def cut_reasoning(exchange, chance):
    reasoning = "why " * chance.randint(100, 5000)
    exchange.stream.thinking(reasoning)
    exchange.end_body()
    return reasoning


def garbage(exchange, chance):
    exchange.stream.text(OPENING)
    exchange.send_chunk(f"data: {{{chance.randbytes(200).decode('latin-1')}\n\n")
    exchange.end_body()
    return OPENING


def bad_gateway(exchange, _chance):
    exchange.respond(502, "<html><title>Bad gateway</title></html>", "text/html")


def throttle(exchange, _chance):
    exchange.refuse(429, "slow down", "rate_limit_error", {"retry-after-ms": "20"})


def refuse(exchange, _chance):
    exchange.refuse(400, "unwell", "invalid_request_error")


# The share of requests that each gets. One that begins a reply returns what it wrote.
FAULTS = {
    stall: 0.005,
    reset: 0.03,
    cut_call: 0.02,
    cut_reasoning: 0.02,
    garbage: 0.03,
    bad_gateway: 0.03,
    throttle: 0.003,
    refuse: 0.01,
}
# The shares of whole replies.
BLANK_SHARE = 0.04
SLOPPY_SHARE = 0.1
UNCOUNTED_SHARE = 0.1
NO_ANSWERS = ["", " \n", "<think>Hm.</think>", "<tool_call><function=think></function></tool_call>"]


class Outages:
    """`lengths` is from a count of requests served to the seconds of the outage that follows."""

    def __init__(self, lengths):
        self.requests = []  # that each outage has had
        self._lengths = lengths
        self._served = 0
        self._end = 0
        self._lock = threading.Lock()

    def refuses(self, exchange):
        """The outages take turns to be a 503, a 502 and a 500."""
        with self._lock:
            if time.monotonic() >= self._end:
                self._served += 1
                if self._served in self._lengths:
                    self._end = time.monotonic() + self._lengths[self._served]
                    self.requests.append(0)
                return False
            self.requests[-1] += 1
            status = [503, 502, 500][(len(self.requests) - 1) % 3]
        exchange.refuse(status, "down for now")
        return True


class FaultyModel:
    def __init__(self, seed, outages):
        self.outages = outages
        self.faults = Counter()
        self.handled = Counter()  # the tokens of each task that it has read and written
        self.must_fail = set()
        self.may_fail = set()  # their last try depends on whether a 502 looked like an outage
        self.answered = set()
        self._seed = seed
        self._tries = Counter()
        self._doubtful_tries = Counter()
        self._blanks = Counter()
        self._requests = Counter()
        self._lock = threading.Lock()

    def __call__(self, exchange):
        if self.outages.refuses(exchange):
            return True
        name = exchange.request.subject
        with self._lock:
            self._requests[name] += 1
            chance = random.Random(f"{self._seed} {name} {self._requests[name]}")
            fault = self._choose_fault(name, chance)
            self._foresee(name, fault)
        if not fault:
            self._reply(exchange, name, chance)
        elif written := fault(exchange, chance):
            self._count(exchange, written)
        return True

    def _count(self, exchange, written):
        body = exchange.request.body
        prompt = json.dumps([body["messages"], body["tools"]], separators=(",", ":"))
        usage = Usage(len(prompt) // BYTES_PER_TOKEN, output=len(written) // BYTES_PER_TOKEN + 1)
        with self._lock:
            self.handled[exchange.request.subject] += usage.whole_input + usage.output
        return usage

    def _note(self, habit):
        with self._lock:
            self.faults[habit] += 1

    def _choose_fault(self, name, chance):
        if random.Random(f"{self._seed} {name}").random() < DOOMED_SHARE:
            return reset
        return chance.choices([*FAULTS, None], [*FAULTS.values(), 1 - sum(FAULTS.values())])[0]

    def _foresee(self, name, fault):
        """Follows covey's rule for retries, in which being throttled uses up no try."""
        if fault is None:
            self._tries[name] = self._doubtful_tries[name] = 0
            return
        self.faults[fault.__name__] += 1
        if fault is bad_gateway:
            self._doubtful_tries[name] += 1
        elif fault is not throttle:
            self._tries[name] += 1
        if fault is refuse or self._tries[name] == TRIES:
            self.must_fail.add(name)
        elif self._tries[name] + self._doubtful_tries[name] >= TRIES:
            self.may_fail.add(name)

    def _gives_no_answer(self, exchange, name, chance):
        """A task that has done nothing may get a second one in a row, and must then fail."""
        messages = exchange.request.messages
        is_reminded = messages[-1].role == "user" and len(messages) > 1
        if not self._blanks[name]:
            is_blank = chance.random() < BLANK_SHARE
        else:
            is_blank = is_reminded and not exchange.request.results and chance.random() < 0.25
        self._blanks[name] += is_blank
        if self._blanks[name] == 2:
            self.must_fail.add(name)
        return is_blank

    def _choose_reply(self, exchange, name, chance):
        if self._gives_no_answer(exchange, name, chance):
            self._note("blank")
            return chance.choice(NO_ANSWERS), []
        is_sloppy = chance.random() < SLOPPY_SHARE
        self._note("sloppy" if is_sloppy else "none")
        if exchange.request.results:
            self.answered.add(name)
            return "<think>That is all.</think>" * is_sloppy + f"result of {name}", []
        if "/" in name and is_sloppy:
            return "Working.", [shell("echo done", timeout="30", cwd="")]
        if "/" in name:
            return "Working.", [call("think", thought="so")]
        filled = {"expected_output": None, "worktree": "false", "timeout": 0} if is_sloppy else {}
        spawns = [
            call("run_background_agent", agent="worker", task=f"{name}/{number}", **filled)
            for number in range(WORKERS_PER_LEAD)
        ]
        wait = call("wait_background_agents", **({"task_ids": [""]} if is_sloppy else {}))
        return "Starting.", [*spawns, wait]

    def _reply(self, exchange, name, chance):
        text, calls = self._choose_reply(exchange, name, chance)
        usage = self._count(exchange, text + "".join(each.arguments for each in calls))
        is_uncounted = chance.random() < UNCOUNTED_SHARE
        if is_uncounted:
            self._note("no_usage")
        exchange.usage = None if is_uncounted else usage
        exchange.reply(text, *calls)
