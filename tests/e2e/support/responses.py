"""OpenAI's Responses API, as covey and Codex use it."""

import json
import uuid
from itertools import pairwise

from . import chat
from .messages import Message, require, require_tool_names

error_body = chat.error_body

# This model reasons ahead of every reply, and is strict about getting its reasoning back.
REASONING_MODEL = "gpt-5-mini"

_CALLS = ("function_call", "custom_tool_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")
# Codex describes the machine and the project in user messages of its own, ahead of the task.
_PREAMBLES = ("<environment_context>", "# AGENTS.md instructions")


def _flatten(tools):
    for tool in tools:
        if tool["type"] == "namespace":
            yield from ({**member, "namespace": tool["name"]} for member in tool["tools"])
        else:
            yield tool


def _tools(body):
    """Some models are given their tools in the input."""
    later = [tool for item in body["input"] for tool in item.get("tools", [])]
    everything = _flatten([*body.get("tools", []), *later])
    return {tool.get("name", tool["type"]): tool for tool in everything}


def validate(body):
    require(body.get("stream") is True, "the request must ask for a stream")
    require_tool_names(_tools(body))
    unanswered = []
    for item in body["input"]:
        if item["type"] in _CALLS:
            unanswered.append(item["call_id"])
        elif item["type"] in _RESULTS:
            require(item["call_id"] in unanswered, "orphan result")
            unanswered.remove(item["call_id"])
    require(not unanswered, "call without a result")
    require(body.get("max_output_tokens", 16) >= 16, "max_output_tokens is too small")
    require(not body.keys() & {"messages", "max_tokens", "frequency_penalty"}, "unknown field")
    if body["model"] == REASONING_MODEL:
        require(not body.keys() & {"temperature", "top_p"}, "sampling while reasoning")
        _validate_reasoning(body["input"])


def seal(reasoning_id):
    return f"the encrypted content of {reasoning_id}"


def _validate_reasoning(items):
    """Nothing is stored, but the ID of an item names the reasoning that led to it."""
    seen = set()
    for item, following in pairwise([*items, {}]):
        if item["type"] == "reasoning":
            require("encrypted_content" in item, "reasoning not found")
            require(item["encrypted_content"] == seal(item["id"]), "corrupt reasoning")
            require(following.get("id", "").endswith(item["id"]), "reasoning without its item")
            seen.add(item["id"])
        elif "id" in item:
            require(item["id"].partition("-")[2] in seen, "item without its reasoning")


def _texts(content):
    if isinstance(content, str):
        return [content]
    return [part["text"] for part in content if "text" in part]


def _read_item(item):
    if item["type"] in _RESULTS:
        yield Message("tool", "".join(_texts(item["output"])), item["call_id"])
    elif item["type"] == "message":
        for text in _texts(item["content"]):
            is_system = item["role"] == "developer" or text.startswith(_PREAMBLES)
            yield Message("system" if is_system else item["role"], text)


def read(body):
    """Returns the system prompt, the tools and the messages."""
    messages = [part for item in body["input"] for part in _read_item(item)]
    system = [message.text for message in messages if message.role == "system"]
    return (
        "\n".join([body.get("instructions", ""), *system]),
        {name: tool.get("parameters") for name, tool in _tools(body).items()},
        [message for message in messages if message.role != "system"],
    )


class Stream:
    """Writes one reply through `send`. `reported` is the usage that it has sent so far."""

    def __init__(self, send, body, usage):
        self._send = send
        self._usage = usage
        self._tools = _tools(body)
        self._id = f"resp_{uuid.uuid4().hex}"
        self._index = -1
        self._message = None
        self._id_suffix = ""
        self.reported = None
        self._event("created", response={"id": self._id})
        if body["model"] == REASONING_MODEL:
            self._reason()

    def _reason(self):
        item = self._open_item("rs", type="reasoning", summary=[], encrypted_content="the encr")
        self._close_item({**item, "encrypted_content": seal(item["id"])})
        self._id_suffix = f"-{item['id']}"

    def _event(self, name, **fields):
        kind = f"response.{name}"
        self._send(f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n")

    def _open_item(self, prefix, **fields):
        self._close_message()
        self._index += 1
        item = {"id": f"{prefix}_{uuid.uuid4().hex[:24]}{self._id_suffix}", **fields}
        self._event("output_item.added", output_index=self._index, item=item)
        return item

    def _close_item(self, item):
        self._event("output_item.done", output_index=self._index, item=item)

    def _close_message(self):
        if self._message:
            self._close_item(self._message)
        self._message = None

    def text(self, text):
        if not self._message:
            content = [{"type": "output_text", "text": "", "annotations": [], "logprobs": []}]
            self._message = self._open_item(
                "msg", type="message", role="assistant", status="completed", content=content
            )
        self._message["content"][0]["text"] += text
        self._event("output_text.delta", item_id=self._message["id"], content_index=0, delta=text)

    def thinking(self, text):
        item = self._open_item("rs", type="reasoning", summary=[])
        self._event("reasoning_summary_text.delta", item_id=item["id"], summary_index=0, delta=text)
        self._close_item({**item, "summary": [{"type": "summary_text", "text": text}]})

    def call(self, call_id, name, pieces):
        """A tool that takes free text, such as apply_patch, is given the argument `input`."""
        arguments = "".join(pieces)
        if self._tools.get(name, {}).get("type") == "custom":
            fields = {"type": "custom_tool_call", "input": json.loads(arguments)["input"]}
        else:
            fields = {"type": "function_call", "arguments": arguments}
        if "namespace" in self._tools.get(name, {}):
            fields["namespace"] = self._tools[name]["namespace"]
        self._close_item(self._open_item("fc", call_id=call_id, name=name, **fields))

    def error(self, kind, message):
        self._event(
            "failed", response={"id": self._id, "error": {"code": kind, "message": message}}
        )

    def finish(self, ending):
        self._close_message()
        self.reported = self._usage
        response = {"id": self._id, "usage": _encode_usage(self._usage)}
        if ending == "natural":
            self._event("completed", response=response)
        else:
            reason = {"cap": "max_output_tokens", "refusal": "content_filter"}[ending]
            self._event(
                "incomplete", response={**response, "incomplete_details": {"reason": reason}}
            )


def _encode_usage(usage):
    details = {"cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write}
    return {
        "input_tokens": usage.whole_input,
        "input_tokens_details": details,
        "output_tokens": usage.output,
        "total_tokens": usage.whole_input + usage.output,
    }
