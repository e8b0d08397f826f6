"""All four APIs in one team, and the reasoning state that each wants back."""

from itertools import permutations

import pytest
from support import every_api, gemini, responses
from support.keys import GOOGLE_KEY, KEYS
from support.launcher import MODELS
from support.messages import call
from support.teams import agent, solo, with_model

ENDPOINTS = {
    "openai": ("/v1/chat/completions", {"authorization": f"Bearer {KEYS['openai']}"}),
    "responses": ("/v1/responses", {"authorization": f"Bearer {KEYS['openai']}"}),
    "anthropic": ("/v1/messages", {"x-api-key": KEYS["anthropic"]}),
    "google": (
        "/v1beta/models/gemini-3.5-flash:streamGenerateContent?alt=sse",
        {"x-goog-api-key": GOOGLE_KEY},
    ),
}
KEY_HEADERS = {"authorization", "x-api-key", "x-goog-api-key"}


@pytest.fixture(autouse=True)
def google_key(covey):
    covey.environment["GOOGLE_API_KEY"] = GOOGLE_KEY


def endpoint_of(request):
    names = request.headers.keys() & KEY_HEADERS
    return request.path, {name: request.headers[name] for name in names}


def read_two_files(worker):
    results = worker.do_all([call("read_file", path="a"), call("read_file", path="b")])
    assert results == ["apples", "bananas"]
    assert "missing" in worker.call("read_file", path="missing")


@every_api
def test_a_root_on_any_api_fans_out_to_tasks_with_tools_on_all_four(covey, model, project, api):
    (project / "a").write_text("apples")
    (project / "b").write_text("bananas")
    workers = {name: agent("filesystem", model=reference) for name, reference in MODELS.items()}
    run = covey.start({"agents": {"root": agent(delegates_to=workers), **workers}})
    tasks = {name: run.root.spawn_all(name, [f"{name} 1", f"{name} 2"]) for name in workers}
    everyone = [task for pair in tasks.values() for task in pair]
    for task in everyone:
        task.arrive()
    for task in everyone:
        read_two_files(task)
        task.say(f"{task.subject} is done")

    report = run.root.wait(*everyone)["tasks"]
    assert [each["output"] for each in report] == [f"{task.subject} is done" for task in everyone]
    run.conclude()
    for name, actors in [*tasks.items(), (api, [run.root])]:
        for request in [each for actor in actors for each in model.requests(actor.subject)]:
            assert endpoint_of(request) == ENDPOINTS[name]


@pytest.mark.parametrize("api", ["responses"])
def test_responses_gets_every_item_back_whole_and_in_order(covey):
    run = covey.start(solo("think"))
    run.root.exchange.stream.text("One moment.")
    run.root.do_all([call("think", thought="a"), call("think", thought="b")])

    body = run.root.request.body
    _, reasoning, message, first, second, *outputs = body["input"]
    assert body["store"] is False
    assert reasoning["encrypted_content"] == responses.seal(reasoning["id"])
    assert message["content"] == [
        {"type": "output_text", "text": "One moment.", "annotations": [], "logprobs": []}
    ]
    assert [item["id"].endswith(reasoning["id"]) for item in (message, first, second)] == [True] * 3
    assert (first["arguments"], second["arguments"]) == ('{"thought": "a"}', '{"thought": "b"}')
    assert [item["call_id"] for item in outputs] == [first["call_id"], second["call_id"]]


@pytest.mark.parametrize("api", ["google"])
def test_gemini_gets_each_signature_back_on_the_part_that_bore_it(covey):
    run = covey.start(solo("think"))
    stream = run.root.exchange.stream
    stream.thinking("Let me see.")
    stream.text("One ")
    stream.text("moment.")
    stream.part(text="", thoughtSignature="ZW1wdHk=")
    run.root.do_all([call("think", thought="a"), call("think", thought="b")])

    assert run.root.request.body["contents"][1]["parts"] == [
        {"text": "One moment."},
        {"text": "", "thoughtSignature": "ZW1wdHk="},
        {
            "functionCall": {"id": "call_0_0", "name": "think", "args": {"thought": "a"}},
            "thoughtSignature": gemini.signature_of("call_0_0"),
        },
        {"functionCall": {"id": "call_0_1", "name": "think", "args": {"thought": "b"}}},
    ]
    assert run.event("agent_choice_reasoning")["content"] == "Let me see."


def test_deepseek_gets_its_reasoning_back(covey, model):
    run = covey.start(with_model(solo("think"), provider="deepseek", base_url=model.url))
    run.root.exchange.stream.thinking("Let me ")
    run.root.exchange.stream.thinking("look.")
    run.root.call("think", thought="a")
    assert run.root.request.body["messages"][-2]["reasoning_content"] == "Let me look."


def test_mistral_gets_ids_of_nine_characters_and_no_field_that_it_refuses(covey, model):
    team = with_model(solo("think"), provider="mistral", model="small", base_url=model.url)
    run = covey.start(team)
    run.root.send(call("think", thought="a"), call("think", thought="b"))
    request = run.root.request
    assert [(len(each), each.isalnum()) for each in request.results] == [(9, True)] * 2
    assert request.body.keys() == {"model", "stream", "messages", "tools"}


@pytest.mark.parametrize(("api", "other"), list(permutations(MODELS, 2)))
def test_a_history_moves_to_another_api_without_its_reasoning_state(covey, api, other):
    run = covey.start(solo("think", fallback={"models": [MODELS[other]]}))
    if api != "responses":
        run.root.exchange.stream.thinking("private")
    run.root.exchange.stream.text("One moment.")
    results = run.root.do_all([call("think", thought="a"), call("think", thought="b")])
    run.root.fail()

    request = run.root.request
    assert endpoint_of(request) == ENDPOINTS[other]
    assert (request.texts("assistant"), request.texts("tool")) == (["One moment."], results)
    for state in ("private", "the encrypted content", gemini.signature_of("call_0_0")):
        assert state not in str(request.body)
    run.root.call("think", thought="c")
    run.conclude()
