"""Lists of tools as real servers send them: with odd ends, odd schemas, too many tools or none."""

import re

import pytest
from jsonschema import Draft202012Validator
from support.messages import call
from support.puppet import tool
from support.teams import solo

FIRST, SECOND = tool("first"), tool("second")


@pytest.mark.parametrize(
    ("pages", "names"),
    [
        ([([FIRST], ""), ([FIRST], "")], ["first"]),
        ([([FIRST], "2"), ([SECOND], ""), ([FIRST], "2")], ["first", "second"]),
        ([([FIRST], ""), ([], "")], ["first"]),
        ([([FIRST], ""), None], ["first"]),
        ([([FIRST], "again"), ([FIRST, SECOND], "again")], ["first", "second"]),
        ([([FIRST], "1"), ([FIRST], "2")], ["first"]),
        ([([], "1"), ([FIRST], ""), ([SECOND], None)], ["first", "second"]),
    ],
    ids=["empty", "starts again", "empty page", "refused", "same", "ignored", "all valid"],
)
def test_a_list_ends_where_it_begins_to_repeat(covey, puppet, pages, names):
    puppet.held = {"tools/list"}
    run = covey.start(solo(puppet.toolset()))
    for page in pages:
        if page:
            puppet.next("tools/list").reply(result={"tools": page[0], "nextCursor": page[1]})
        else:
            puppet.next("tools/list").reply(error={"code": -32602, "message": "Invalid cursor"})
    assert list(run.root.request.tools) == names
    assert run.conclude().events("warning") == []


ANY_LIST = {"type": "array", "items": {}}
TEXT = {"type": "string"}
SOUND = {"type": ["string", "null"], "pattern": "^a+$", "default": None, "x-own": {"type": "odd"}}
SCHEMAS = {
    "sound": (SOUND, SOUND),
    "no_items": ({"type": "array"}, ANY_LIST),
    "deep": (
        {"anyOf": [{"type": ["array", "null"], "items": {"type": "array", "items": None}}]},
        {"anyOf": [{"type": ["array", "null"], "items": ANY_LIST}]},
    ),
    "tuple": (
        {
            "type": "array",
            "items": [TEXT],
            "additionalItems": {"$ref": "#/properties/tuple/items/0"},
        },
        {
            "type": "array",
            "prefixItems": [TEXT],
            "items": {"$ref": "#/properties/tuple/prefixItems/0"},
        },
    ),
    "draft_3": ({**TEXT, "required": True}, TEXT),
    "draft_4": (
        {"minimum": 0, "exclusiveMinimum": True, "maximum": 9, "exclusiveMaximum": False},
        {"exclusiveMinimum": 0, "maximum": 9},
    ),
    "any": ({"type": "any", "description": None, "enum": [], "maxLength": "9"}, {}),
    "python": (
        {"type": ["Int", "integer", "string[]"]},
        {**ANY_LIST, "type": ["integer", "array"]},
    ),
    "bare": ("string", TEXT),
    "letters": ({**TEXT, "pattern": r"^\p{L}+$"}, TEXT),
    "items": ({"properties": {"type": TEXT}, "required": None}, {"properties": {"type": TEXT}}),
}


def test_a_schema_that_providers_refuse_is_repaired(covey, puppet):
    written = {name: pair[0] for name, pair in SCHEMAS.items()}
    puppet.tools = [tool("probe", inputSchema={"properties": written, "required": ["any", "any"]})]
    sent = covey.start(solo(puppet.toolset())).root.request.tools["probe"]

    Draft202012Validator.check_schema(sent)
    assert sent["properties"] == {name: pair[1] for name, pair in SCHEMAS.items()}
    assert sent["required"] == ["any", "draft_3"]


def test_a_parameter_whose_name_is_refused_goes_by_another(covey, puppet):
    names = ["$filter", "_filter", "ids[]", "이름", "long" * 20, "page.size"]
    schema = {"properties": {name: {"title": name} for name in names}, "required": ["ids[]"]}
    puppet.tools = [tool("probe", inputSchema=schema)]
    root = covey.start(solo(puppet.toolset())).root
    sent = root.request.tools["probe"]
    arguments = {name: each["title"] for name, each in sent["properties"].items()}
    root.send(call("probe", **arguments))

    assert all(re.fullmatch(r"[\w.-]{1,64}", name, re.ASCII) for name in arguments)
    assert sent["required"] == ["ids__"]
    assert puppet.next("tools/call").parameters["arguments"] == {name: name for name in names}


def test_a_refusal_of_too_many_tools_names_the_server(covey, puppet):
    puppet.tools = [tool(f"tool_{number}") for number in range(174)]
    run = covey.start(solo("think", puppet.toolset(name="big")))
    complaint = "Invalid 'tools': array too long. Expected an array with maximum length 128."
    run.root.exchange.refuse(400, complaint, "invalid_request_error")

    assert "of the agent's 175 tools, MCP server 'big' gives 174" in run.finish(1).stderr
    assert "175 tools, and OpenAI's" in covey.command("doctor", "team.yaml").stdout


def test_a_server_with_no_tools_is_named_and_fails_a_task_that_requires_it(covey, model, puppet):
    puppet.tools = []
    team = solo(puppet.toolset(name="bare", lifecycle={"required": True}))
    assert "'bare' is required, and gives no tools" in covey.start(team).finish(1).stderr
    assert "'bare' is required" in covey.command("doctor", "team.yaml", exit_code=1).stdout
    assert model.requests() == []

    run = covey.start(solo(puppet.toolset(name="bare"))).conclude()
    assert "MCP server 'bare' offers no tools" in run.event("warning")["message"]
