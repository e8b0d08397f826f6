"""Requests and replies, whichever API carries them."""

import json
import re
from dataclasses import astuple, dataclass
from itertools import takewhile


class InvalidRequestError(Exception):
    """The real API would answer 400."""


def require(condition, complaint):
    if not condition:
        raise InvalidRequestError(complaint)


def require_tool_names(names):
    for name in names:
        require(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII), f"bad tool name {name!r}")


@dataclass(frozen=True)
class Call:
    name: str
    arguments: str  # JSON, unless a test sends something worse


def call(name, /, **arguments):
    return Call(name, json.dumps(arguments))


def shell(command, **options):
    return call("shell", cmd=command, **options)


def write(path, content="written"):
    return call("write_file", path=str(path), content=content)


@dataclass(frozen=True)
class Usage:
    fresh_input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0

    def __add__(self, other):
        return Usage(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    @property
    def whole_input(self):
        return self.fresh_input + self.cache_read + self.cache_write

    def cost(self, prices):
        """In USD, from a team file's `cost` mapping."""
        return (
            self.fresh_input * prices["input"]
            + self.cache_read * prices["cache_read"]
            + self.cache_write * prices["cache_write"]
            + self.output * prices["output"]
        ) / 1e6


@dataclass(frozen=True)
class Message:
    role: str  # user, assistant or tool
    text: str
    call_id: str | None = None


@dataclass
class Request:
    path: str
    headers: dict  # with names in lower case
    body: dict
    system: str
    tools: dict  # from name to parameter schema
    messages: list

    def texts(self, role):
        return [message.text for message in self.messages if message.role == role]

    @property
    def subject(self):
        """What identifies a conversation: a "[job NAME]" in its opening, else its first line."""
        opening = takewhile(lambda message: message.role != "assistant", self.messages)
        job = re.search(r"\[job \w+\]", " ".join(message.text for message in opening))
        return job[0] if job else self.texts("user")[0].partition("\n")[0]

    @property
    def results(self):
        return {message.call_id: message.text for message in self.messages if message.call_id}

    @property
    def notices(self):
        """The JSON of each notice of finished tasks."""
        later = [text.partition("\n")[2] for text in self.texts("user")[1:]]
        return [json.loads(text) for text in later if text.startswith("{")]

    @property
    def noticed(self):
        return [task for notice in self.notices for task in notice["tasks"]]
