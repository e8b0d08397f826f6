"""Google's Gemini API. The model's name is in the URL, and the server copies it into the body."""

import base64
import json
import re
from dataclasses import replace

from .messages import Message, require

FOREIGN_SIGNATURE = "skip_thought_signature_validator"

_FIELDS = {"model", "contents", "systemInstruction", "tools", "toolConfig", "generationConfig"}
_STATUSES = {
    "invalid_request_error": (400, "INVALID_ARGUMENT"),
    "rate_limit_error": (429, "RESOURCE_EXHAUSTED"),
}


def model_in(path):
    """The model's name, or None if the path is another API's."""
    match = re.search(r"/v1beta/models/([^/]+):streamGenerateContent\?alt=sse", path)
    return match and match[1]


def signature_of(call_id):
    return base64.b64encode(f"the thoughts behind {call_id}".encode()).decode()


def _functions(body):
    return [each for tool in body.get("tools", []) for each in tool.get("functionDeclarations", [])]


def _members(turn, kind):
    return [part[kind] for part in turn["parts"] if kind in part]


def _signs_calls(body):
    return not body["model"].startswith("gemini-2")


def validate(body):
    require(body.keys() <= _FIELDS, "unknown field")
    require(body.get("tools") != [], "empty tools")
    for function in _functions(body):
        require(re.fullmatch(r"[A-Za-z_][\w.:-]{0,127}", function["name"]), "bad tool name")
        require(function["parametersJsonSchema"]["type"] == "object", "parameters are no object")
    for turn in body["contents"]:
        require(turn["role"] in ("user", "model"), "bad role")
        require(turn["parts"], "turn with no parts")
        for part in turn["parts"]:
            require(part.get("text") != "" or "thoughtSignature" in part, "empty text")
    _validate_order(body["contents"])
    _validate_generation(body)
    if _signs_calls(body):
        _validate_signatures(body["contents"])


def _validate_order(contents):
    unanswered, earlier_role = [], None
    for turn in contents:
        responses = _members(turn, "functionResponse")
        answered = [(each.get("id"), each["name"]) for each in responses]
        require(len(answered) <= len(unanswered), "orphan result")
        require(answered == unanswered, "the next turn must answer each call, in order")
        require(all(isinstance(each["response"], dict) for each in responses), "bad response")
        unanswered = [(each.get("id"), each["name"]) for each in _members(turn, "functionCall")]
        require(not unanswered or earlier_role == "user", "a call must follow a user's turn")
        earlier_role = turn["role"]
    require(earlier_role == "user", "the last turn is the model's")


def _validate_generation(body):
    generation = body.get("generationConfig", {})
    thinking = generation.get("thinkingConfig", {})
    require(not {"thinkingBudget", "thinkingLevel"} <= thinking.keys(), "both a budget and a level")
    if not _signs_calls(body):
        require("thinkingLevel" not in thinking, "this model has no thinking levels")
        require("tools" not in body or "responseMimeType" not in generation, "JSON with tools")


def _validate_signatures(contents):
    """Stricter than Google: it checks every turn, and allows the stand-in only on foreign calls."""
    for turn in contents:
        for part in [part for part in turn["parts"] if "functionCall" in part][:1]:
            call_id = part["functionCall"].get("id")
            expected = signature_of(call_id) if call_id else FOREIGN_SIGNATURE
            require("thoughtSignature" in part, "call without its thought signature")
            require(part["thoughtSignature"] == expected, "corrupt thought signature")


def _text_of(turn):
    return "".join(part.get("text", "") for part in turn["parts"] if not part.get("thought"))


def _read_turn(turn):
    if turn["role"] == "model":
        yield Message("assistant", _text_of(turn))
        return
    for each in _members(turn, "functionResponse"):
        (text,) = each["response"].values()
        yield Message("tool", text, each.get("id", each["name"]))
    yield from (Message("user", text) for text in _members(turn, "text"))


def read(body):
    """Returns the system prompt, the tools and the messages."""
    tools = {function["name"]: function["parametersJsonSchema"] for function in _functions(body)}
    messages = [part for turn in body["contents"] for part in _read_turn(turn)]
    return _text_of(body.get("systemInstruction", {"parts": []})), tools, messages


def error_body(kind, message):
    code, status = _STATUSES.get(kind, (503, "UNAVAILABLE"))
    error = {"code": code, "message": message, "status": status}
    if kind == "insufficient_quota":
        error["details"] = [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProject"}]}]
    return {"error": error}


class Stream:
    """Writes one reply through `send`. `reported` is the usage that it has sent so far."""

    def __init__(self, send, body, usage):
        self._send = send
        # Gemini has no price for writing to its cache.
        self._usage = replace(
            usage, fresh_input=usage.fresh_input + usage.cache_write, cache_write=0
        )
        self._must_sign = _signs_calls(body)
        self.reported = None

    def _event(self, **fields):
        self._send(f"data: {json.dumps(fields)}\r\n\r\n")

    def part(self, **part):
        self._event(candidates=[{"content": {"role": "model", "parts": [part]}}])

    def text(self, text):
        self.part(text=text)

    def thinking(self, text):
        self.part(text=text, thought=True)

    def call(self, call_id, name, pieces):
        """Of parallel calls, only the first is signed."""
        signature = {"thoughtSignature": signature_of(call_id)} if self._must_sign else {}
        self._must_sign = False
        function = {"id": call_id, "name": name, "args": json.loads("".join(pieces))}
        self.part(functionCall=function, **signature)

    def error(self, kind, message):
        self._event(**error_body(kind, message))

    def finish(self, ending):
        reason = {"natural": "STOP", "cap": "MAX_TOKENS", "refusal": "SAFETY"}[ending]
        content = {"role": "model", "parts": [{"text": ""}]}
        self.reported = self._usage
        self._event(
            candidates=[{"content": content, "finishReason": reason}],
            usageMetadata=_encode_usage(self._usage),
        )


def _encode_usage(usage):
    thoughts = usage.output // 3
    return {
        "promptTokenCount": usage.whole_input,
        "cachedContentTokenCount": usage.cache_read,
        "candidatesTokenCount": usage.output - thoughts,
        "thoughtsTokenCount": thoughts,
    }
