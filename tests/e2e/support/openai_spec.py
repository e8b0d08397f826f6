"""Checks requests against OpenAI's own description of its two APIs, where that file is present."""

import functools
import json
from pathlib import Path

import jsonschema

from .messages import require

PATH = Path(__file__).resolve().parents[4] / "shared/specs/openai-openapi.json"
# The strings that the description constrains by more than their length.
WORDS = {"type", "role", "status", "phase", "detail"}
LONGEST_NAME = 128


def _to_json_schema(value):
    """The description's `oneOf`s overlap, and it has `nullable` from an older OpenAPI."""
    if isinstance(value, list):
        return [_to_json_schema(item) for item in value]
    if not isinstance(value, dict):
        return value
    schema = {{"oneOf": "anyOf"}.get(k, k): _to_json_schema(v) for k, v in value.items()}
    return {"anyOf": [{"type": "null"}, schema]} if value.get("nullable") is True else schema


@functools.cache
def _components():
    return _to_json_schema(json.loads(PATH.read_text())["components"])


@functools.cache
def _complaint(name, body):
    schema = {"$ref": f"#/components/schemas/{name}", "components": _components()}
    errors = jsonschema.Draft202012Validator(schema).iter_errors(json.loads(body))
    error = jsonschema.exceptions.best_match(errors)
    return error and f"not a {name}: {error.message[:200]} at {list(error.absolute_path)} in {body}"


def _shape(value, key=None):
    """The same for items that differ only in their texts, so that each form is checked once."""
    if isinstance(value, dict):
        return {k: {} if k == "parameters" else _shape(v, k) for k, v in value.items()}
    if isinstance(value, list):
        shapes = {json.dumps(_shape(item)) for item in value}
        return [json.loads(shape) for shape in sorted(shapes)]
    if not isinstance(value, str) or key in WORDS or not value:
        return value
    is_name = key in ("id", "name") or str(key).endswith("_id")
    return "x" * (1 + min(len(value) - 1, LONGEST_NAME) // 8 * 8 if is_name else 1)


def _check(name, body):
    complaint = _complaint(name, json.dumps(body))
    require(not complaint, complaint)


def _has_thinking(message):
    """Mistral's one addition that the description would refuse."""
    content = message.get("content")
    return isinstance(content, list) and any(part.get("type") == "thinking" for part in content)


def validate(body):
    """The settings are checked as they are, and the messages and the tools by their shape."""
    if not PATH.exists():
        return
    is_chat = "messages" in body
    name, key = (
        ("CreateChatCompletionRequest", "messages") if is_chat else ("CreateResponse", "input")
    )
    least = {"model": "m", key: [{"role": "user", "content": "x"}]}
    settings = {k: v for k, v in body.items() if k not in (key, "tools")}
    if "instructions" in settings:
        settings["instructions"] = _shape(settings["instructions"])
    _check(name, {key: least[key], **settings})
    for member in (key, "tools"):
        for item in _shape(body.get(member, [])):
            if not _has_thinking(item):
                _check(name, {**least, member: [item]})
