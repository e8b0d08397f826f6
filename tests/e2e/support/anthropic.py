"""Anthropic's Messages API."""

import json
import re
import uuid
from dataclasses import replace

from .messages import Message, require, require_tool_names

MAX_CACHE_MARKS = 4


def blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def validate(body):
    # Only Claude Code sends metadata, and only it falls back to a reply in one piece.
    require(body.get("stream") is True or "metadata" in body, "the request must ask for a stream")
    require(body.get("max_tokens", 0) > 0, "max_tokens is required")
    require(body.get("tools") != [], "empty tools")
    require_tool_names(tool["name"] for tool in body.get("tools", []))
    _validate_order(body["messages"])
    _validate_blocks(body)


def _validate_order(messages):
    unanswered = []
    for message in messages:
        content = blocks(message["content"])
        is_result = [block["type"] == "tool_result" for block in content]
        answered = [block["tool_use_id"] for block in content if block["type"] == "tool_result"]
        require(content, "empty message")
        require(is_result == sorted(is_result, reverse=True), "text ahead of a result")
        require(set(unanswered) <= set(answered), "call without a result in the next message")
        require(sorted(answered) == sorted(unanswered), "orphan result")
        unanswered = [block["id"] for block in content if block["type"] == "tool_use"]
    require(messages[-1]["role"] != "assistant", "the last message is the assistant's")


def _validate_blocks(body):
    everything = [*body.get("tools", []), *blocks(body.get("system", []))]
    everything += [block for message in body["messages"] for block in blocks(message["content"])]
    calls = [block for block in everything if block.get("type") == "tool_use"]
    texts = [block["text"] for block in everything if block.get("type") == "text"]
    marks = [block for block in everything if "cache_control" in block]
    require(all(text.strip() for text in texts), "empty text block")
    require(all(re.fullmatch(r"[\w-]+", call["id"], re.ASCII) for call in calls), "bad call id")
    require(len({call["id"] for call in calls}) == len(calls), "repeated call id")
    require(all(isinstance(call["input"], dict) for call in calls), "input is no object")
    require(len(marks) <= MAX_CACHE_MARKS, "too many cache marks")
    require_tool_names(call["name"] for call in calls)


def _text_of(content):
    return "".join(block["text"] for block in blocks(content) if block["type"] == "text")


def _read_message(message):
    if message["role"] == "assistant":
        yield Message("assistant", _text_of(message["content"]))
        return
    for block in blocks(message["content"]):
        if block["type"] == "tool_result":
            yield Message("tool", _text_of(block["content"]), block["tool_use_id"])
        elif block["type"] != "image":
            yield Message("user", block["text"])


def read(body):
    """Returns the system prompt, the tools and the messages."""
    tools = {tool["name"]: tool["input_schema"] for tool in body.get("tools", [])}
    messages = [part for message in body["messages"] for part in _read_message(message)]
    return _text_of(body.get("system", [])), tools, messages


def error_body(kind, message):
    return {"type": "error", "error": {"type": kind, "message": message}}


def _message(body, usage, **fields):
    counts = {
        "input_tokens": usage.fresh_input,
        "cache_read_input_tokens": usage.cache_read,
        "cache_creation_input_tokens": usage.cache_write,
        "output_tokens": usage.output,
    }
    identity = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant"}
    return {**identity, "model": body["model"], "usage": counts, **fields}


def reply_whole(exchange, text):
    """Answers a request that asks for no stream. The server's ledger does not count it."""
    body = exchange.request.body
    assert not body.get("stream")
    message = _message(body, exchange.usage, content=blocks(text), stop_reason="end_turn")
    exchange.respond(200, json.dumps(message), "application/json")


class Stream:
    """Writes one reply through `send`. `reported` is the usage that it has sent so far."""

    def __init__(self, send, body, usage):
        self._send = send
        self._usage = usage
        self._index = -1
        self._open_type = None
        self._has_calls = False
        self.reported = replace(usage, output=1)
        self._event("message_start", message=_message(body, self.reported, content=[]))
        self._event("ping")

    def _event(self, kind, **fields):
        self._send(f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n")

    def _close_block(self):
        if self._open_type:
            self._event("content_block_stop", index=self._index)

    def _open_block(self, **block):
        self._close_block()
        self._index += 1
        self._open_type = block["type"]
        self._event("content_block_start", index=self._index, content_block=block)

    def _delta(self, **delta):
        self._event("content_block_delta", index=self._index, delta=delta)

    def text(self, text):
        if self._open_type != "text":
            self._open_block(type="text", text="")
        self._delta(type="text_delta", text=text)

    def thinking(self, text, signature="c2lnbmF0dXJl"):
        self._open_block(type="thinking", thinking="", signature="")
        self._delta(type="thinking_delta", thinking=text)
        self._delta(type="signature_delta", signature=signature)

    def redacted_thinking(self, data):
        self._open_block(type="redacted_thinking", data=data)

    def call(self, call_id, name, pieces):
        self._has_calls = True
        self._open_block(type="tool_use", id=call_id, name=name, input={})
        for piece in pieces:
            self._delta(type="input_json_delta", partial_json=piece)

    def error(self, kind, message):
        self._event("error", error=error_body(kind, message)["error"])

    def finish(self, ending):
        usual = "tool_use" if self._has_calls else "end_turn"
        reason = {"natural": usual, "cap": "max_tokens", "refusal": "refusal"}[ending]
        self._close_block()
        self.reported = self._usage
        counts = {"output_tokens": self._usage.output}
        self._event("message_delta", delta={"stop_reason": reason}, usage=counts)
        self._event("message_stop")
