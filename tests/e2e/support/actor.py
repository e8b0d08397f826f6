"""The model's side of one conversation, played by a test."""

import json
import re

from .messages import call

TASK_ID = r"agent_task_[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"


class Actor:
    """Every method that answers or reads a request first waits for that request to arrive."""

    def __init__(self, run, subject):
        self.subject = subject
        self._run = run
        self._exchange = None
        self._call_ids = []

    @property
    def exchange(self):
        if not self._exchange or self._exchange.answered.is_set():
            self._exchange = self._run.next_exchange(self.subject)
        return self._exchange

    @property
    def request(self):
        return self.exchange.request

    @property
    def id(self):
        return self._run.event("task_started", task=self.subject)["task_id"]

    @property
    def outcome(self):
        """Waits for the task to end, and returns its task_finished event."""
        return self._run.event("task_finished", task_id=self.id)

    def arrive(self):
        """Waits until a request is in flight, and leaves it so."""
        return self.exchange

    def begin(self, text):
        """Streams `text`, waits until covey has shown it, and leaves the reply open.

        It must not end as a key begins, with "s" say: covey holds that back to mask it.
        """
        self.exchange.stream.text(text)
        self._run.await_text(text)

    def say(self, text, ending="natural"):
        middle = len(text) // 2
        for piece in filter(None, [text[:middle], text[middle:]]):
            self.exchange.stream.text(piece)
        self.exchange.finish(ending)

    def fail(self, message="the model is unwell"):
        self.exchange.refuse(400, message, "invalid_request_error")

    def send(self, *calls, ending="natural"):
        """Replies with calls, without waiting for their results."""
        exchange = self.exchange
        self._call_ids = [f"call_{exchange.number}_{index}" for index in range(len(calls))]
        for call_id, each in zip(self._call_ids, calls, strict=True):
            middle = len(each.arguments) // 2
            pieces = [each.arguments[:middle], each.arguments[middle:]]
            exchange.stream.call(call_id, each.name, pieces)
        exchange.finish(ending)

    def results(self):
        """The texts that answer the last calls sent."""
        results = self.request.results
        return [results[call_id] for call_id in self._call_ids]

    def do_all(self, calls):
        self.send(*calls)
        return self.results()

    def do(self, one_call):
        return self.do_all([one_call])[0]

    def call(self, name, /, **arguments):
        return self.do(call(name, **arguments))

    def spawn_all(self, agent, tasks):
        calls = [call("run_background_agent", agent=agent, task=task) for task in tasks]
        for result in self.do_all(calls):
            assert re.search(TASK_ID, result), result
        return [self._run.actor(task) for task in tasks]

    def spawn(self, agent, task):
        return self.spawn_all(agent, [task])[0]

    def transfer(self, agent, task):
        """Returns the child's actor. This one gets its next request when the child has ended."""
        self.send(call("transfer_task", agent=agent, task=task))
        return self._run.actor(task)

    def wait(self, *tasks, **options):
        if tasks:
            options["task_ids"] = [task.id for task in tasks]
        return json.loads(self.call("wait_background_agents", **options))

    def list(self):
        return self.call("list_background_agents")

    def view(self, task, **options):
        return self.call("view_background_agent", task_id=task.id, **options)

    def stop(self, task):
        return self.call("stop_background_agent", task_id=task.id)

    def collect(self, task, answer):
        """Has `task` give `answer` while this agent waits. Returns its entry in the result."""
        task.arrive()
        self.send(call("wait_background_agents", task_ids=[task.id]))
        task.say(answer)
        return json.loads(self.results()[0])["tasks"][0]
