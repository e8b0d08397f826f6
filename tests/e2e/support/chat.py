"""OpenAI's Chat Completions API."""

import json

from .messages import Message, require, require_tool_names

MAX_CALLS_PER_MESSAGE = 128
MAX_ID_LENGTH = 40


def validate(body):
    require(body.get("stream") is True, "the request must ask for a stream")
    require(body.get("tools") != [], "empty tools")
    require_tool_names(tool["function"]["name"] for tool in body.get("tools", []))
    unanswered = []
    for message in body["messages"]:
        if message["role"] == "tool":
            require(message["tool_call_id"] in unanswered, "orphan result")
            unanswered.remove(message["tool_call_id"])
        else:
            require(not unanswered, "call without a result straight after it")
            unanswered = _call_ids(message)
        kinds = (str, list) if message["role"] == "user" else str
        require(isinstance(message.get("content"), kinds) or "tool_calls" in message, "no content")
    require(not unanswered, "call without a result")


def _call_ids(message):
    calls = message.get("tool_calls", [])
    ids = [call["id"] for call in calls]
    require(message.get("tool_calls") != [], "empty tool_calls")
    require(len(ids) <= MAX_CALLS_PER_MESSAGE, "too many calls in one message")
    require(len(set(ids)) == len(ids), "repeated call id")
    require(all(0 < len(call_id) <= MAX_ID_LENGTH for call_id in ids), "bad call id")
    require_tool_names(call["function"]["name"] for call in calls)
    return ids


def _text_of(content):
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content)


def read(body):
    """Returns the system prompt, the tools and the messages."""
    functions = [tool["function"] for tool in body.get("tools", [])]
    messages = [
        Message(
            message["role"], _text_of(message.get("content") or ""), message.get("tool_call_id")
        )
        for message in body["messages"]
    ]
    system = messages.pop(0).text if messages[0].role == "system" else ""
    return system, {function["name"]: function["parameters"] for function in functions}, messages


def error_body(kind, message):
    return {"error": {"message": message, "type": kind, "code": None, "param": None}}


class Stream:
    """Writes one reply through `send`. `reported` is the usage that it has sent so far."""

    def __init__(self, send, body, usage):
        self._send = send
        self._usage = usage if body.get("stream_options", {}).get("include_usage") else None
        self._call_count = 0
        self.reported = None
        self._delta(role="assistant", content="")

    def _event(self, **fields):
        self._send(f"data: {json.dumps(fields)}\n\n")

    def _delta(self, finish_reason=None, **delta):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        self._event(object="chat.completion.chunk", choices=[choice], usage=None)

    def text(self, text):
        self._delta(content=text)

    def thinking(self, text):
        self._delta(reasoning_content=text)

    def call(self, call_id, name, pieces):
        index = self._call_count
        self._call_count += 1
        function = {"name": name, "arguments": ""}
        opening = {"index": index, "id": call_id, "type": "function", "function": function}
        self._delta(tool_calls=[opening])
        for piece in pieces:
            self._delta(tool_calls=[{"index": index, "function": {"arguments": piece}}])

    def error(self, kind, message):
        self._event(**error_body(kind, message))

    def finish(self, ending):
        usual = "tool_calls" if self._call_count else "stop"
        self._delta({"natural": usual, "cap": "length", "refusal": "content_filter"}[ending])
        if self._usage:
            self.reported = self._usage
            self._event(choices=[], usage=_encode_usage(self._usage))
        self._send("data: [DONE]\n\n")


def _encode_usage(usage):
    details = {"cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write}
    return {
        "prompt_tokens": usage.whole_input,
        "prompt_tokens_details": details,
        "completion_tokens": usage.output,
    }
