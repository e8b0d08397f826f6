"""covey agrees with the providers' own SDKs: on streams from live servers, and on schemas."""

import json
import subprocess
from pathlib import Path

import pytest
from manual import ROOT, SHARED
from support.downloads import downloaded
from support.teams import solo, with_model

pytestmark = pytest.mark.needs_downloads

READERS = ROOT / "tests/e2e/support/official_readers.mjs"
FOLDERS = {"openai": "chat", "responses": "responses", "anthropic": "anthropic", "google": "gemini"}


def ask_sdk(reader, paths):
    command = ["node", READERS, downloaded("sdks").parent, reader, *paths]
    output = subprocess.run(command, capture_output=True, check=True).stdout
    return {Path(path).stem: result for path, result in json.loads(output).items()}


def openai_counts(usage, input_name, output_name):
    details = usage.get(f"{input_name}_details") or {}
    cache = [details.get(name) or 0 for name in ("cached_tokens", "cache_write_tokens")]
    return [usage[input_name], *cache, usage[output_name]]


def anthropic_counts(usage):
    cache = [usage["cache_read_input_tokens"], usage["cache_creation_input_tokens"]]
    return [usage["input_tokens"] + sum(cache), *cache, usage["output_tokens"]]


def gemini_counts(usage):
    """By way of the total, so that a kind of token that covey overlooks shows."""
    output = usage.get("candidatesTokenCount", 0) + usage.get("thoughtsTokenCount", 0)
    return [usage["totalTokenCount"] - output, usage.get("cachedContentTokenCount", 0), 0, output]


COUNTS = {
    "chat": lambda usage: openai_counts(usage, "prompt_tokens", "completion_tokens"),
    "responses": lambda usage: openai_counts(usage, "input_tokens", "output_tokens"),
    "anthropic": anthropic_counts,
    "gemini": gemini_counts,
}


def text_in_chat_stream(path):
    lines = [line[6:] for line in path.read_text().splitlines() if line.startswith("data: {")]
    choices = [choice for line in lines for choice in json.loads(line)["choices"]]
    contents = [choice["delta"].get("content") for choice in choices]
    return "".join(content for content in contents if isinstance(content, str))


# Where the SDK fails or is wrong, what the stream itself says. A text of None is the strings of the
# deltas' `content`, joined.
FROM_THE_STREAM = {
    # It has no role, and its usage is under `x_groq`.
    "groq-model-web-search-tool-stream": {"text": None, "usage": [5003, 0, 0, 359]},
    # The SDK prints each list of thinking as "[object Object]".
    "mistral-model-thinking-part-iter": {"text": None, "usage": [10, 0, 0, 232]},
    # The SDK lets a later event with no usage erase it.
    "openai-moderation-stream": {"text": "Paris.", "usage": [13, 0, 0, 11]},
    # These have no finish_reason.
    "snowflake-model-streaming": {"text": "4", "usage": [22, 0, 0, 5]},
    "snowflake-thinking-streaming": {"text": None, "usage": [45, 0, 0, 73]},
    # The SDK trusts an `output_text` that is empty.
    "openai-responses-raw-cot-stream-openrouter": {"text": "4", "usage": [78, 0, 0, 37]},
    # The last event leaves out the 21 tokens of the answer, which earlier ones counted.
    "native-output-with-builtin-tools-stream": {
        "text": '{\n  "city": "Mexico City",\n  "country": "Mexico"\n} ',
        "usage": [87, 0, 0, 21 + 78],
    },
}


def expectation(path, read):
    stated = FROM_THE_STREAM.get(path.stem.partition("--")[2])
    if stated:
        return {**stated, "text": stated["text"] or text_in_chat_stream(path), "calls": []}
    if "error" in read:
        return read
    return {**read, "usage": COUNTS[path.parent.name](read["usage"])}


def first_reply(run, name, expected):
    """What covey made of the stream, from the events up to that request's end."""
    task_id = run.event("task_started", task=name)["task_id"]
    events = run.events(task_id=task_id)
    if "error" in expected:
        told = [e.get("error") or e.get("message") or "" for e in events]
        return expected if any(expected["error"] in each for each in told) else {"told": told}
    end = next(index for index, event in enumerate(events) if event["type"] == "token_usage")
    usage = events[end]["usage"]
    calls = [event["tool_call"] for event in events if event["type"] == "tool_call"]
    return {
        "text": "".join(e["content"] for e in events[:end] if e["type"] == "agent_choice"),
        "calls": [
            {
                "id": wanted["id"] and each["id"],  # covey makes one up if there is none
                "name": each["function"]["name"],
                "arguments": json.loads(each["function"]["arguments"]),
            }
            for each, wanted in zip(calls, expected["calls"], strict=True)
        ],
        "usage": [
            usage[f"{kind}_tokens"] for kind in ("input", "cached_input", "cached_write", "output")
        ],
    }


@pytest.mark.needs_shared
@pytest.mark.parametrize(
    ("api", "count"), [("openai", 32), ("responses", 22), ("anthropic", 12), ("google", 13)]
)
def test_each_live_stream_reads_as_in_the_official_sdk(covey, model, project, api, count):
    paths = {path.stem: path for path in (SHARED / "recordings/live" / FOLDERS[api]).glob("*.sse")}
    assert len(paths) == count
    read = ask_sdk(FOLDERS[api], paths.values())
    expected = {name: expectation(path, read[name]) for name, path in paths.items()}
    unplayed = dict(paths)

    def play(exchange):
        path = unplayed.pop(exchange.request.subject, None)
        if not path:
            return exchange.reply("The end.")
        exchange.respond(200, path.read_bytes().decode(), "text/event-stream")
        return True

    model.play(play)
    (project / "names").write_text("\n".join(paths))
    # The mock's usual models of these two would insist on the signatures that the mock makes.
    settings = {"responses": {"model": "gpt-6.2-sol"}, "google": {"model": "gemini-2.5-flash"}}
    run = covey.start(
        with_model(solo(), **settings.get(api, {})), "--each", "names", messages=["{}"]
    )
    run.event("session_finished")
    run.finish(3 if run.events("task_finished", status="failed") else 0)
    assert {name: first_reply(run, name, expected[name]) for name in paths} == expected


def without_descriptions(value):
    if isinstance(value, list):
        return [without_descriptions(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {key: without_descriptions(value[key]) for key in value.keys() - {"description"}}


MEMBERS = {
    "either": {"oneOf": [{"type": "string", "format": "uuid"}, {"$ref": "#/$defs/count"}]},
    "colour": {"type": "string", "format": "regex", "pattern": "^#", "maxLength": 7},
    "level": {"type": "string", "enum": ["low", "high"], "default": "low"},
    "kind": {"const": 1, "title": "Kind"},
    "some": {"type": "array", "minItems": 1, "uniqueItems": True, "items": {"type": "number"}},
    "many": {"type": "array", "minItems": 2, "items": {"type": ["string", "null"]}},
    "inner": {"type": "object", "properties": {"format": {"type": "boolean"}}, "minProperties": 1},
}
SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "$defs": {"count": {"type": "integer", "minimum": 0}},
    "type": "object",
    "properties": MEMBERS,
    "required": ["either"],
}


@pytest.mark.parametrize("api", ["anthropic"])
def test_claude_gets_a_schema_as_its_sdk_would_rewrite_it(covey, tmp_path):
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))
    rewritten = ask_sdk("anthropic-schema", [tmp_path / "schema.json"])["schema"]
    request = covey.start(solo(structured_output={"schema": SCHEMA})).root.request
    sent = request.body["output_config"]["format"]["schema"]
    assert without_descriptions(sent) == without_descriptions(rewritten)
    described = sent["properties"]["colour"]["description"].splitlines()
    assert described == ['format: "regex"', 'pattern: "^#"', "maxLength: 7"]
