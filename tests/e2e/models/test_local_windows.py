"""A local server is asked for its real context window. The mock plays each such server."""

import threading

import pytest
from support import PATIENCE_SECONDS
from support.messages import Usage
from support.teams import agent, solo

NOTHING_LOADED = {"GET /api/ps": {"models": []}}


def loaded(tokens):
    others = {"name": "other:latest", "context_length": 1}
    return {"models": [others, {"name": "qwen3:latest", "context_length": tokens}]}


@pytest.fixture
def local(model):
    def team_on(provider, team=None, **options):
        path = "/engines/llama.cpp/v1" if provider == "dmr" else "/v1"
        return {
            **(team or solo(model="local")),
            "providers": {provider: {"base_url": model.url + path}},
            "models": {"local": {"provider": provider, "model": "qwen3", "provider_opts": options}},
        }

    return team_on


def window_of(run):
    return run.event("token_usage")["usage"]["context_limit"]


def warnings_of(run):
    return [event["message"] for event in run.events("warning")]


@pytest.mark.parametrize(
    ("provider", "pages"),
    [
        ("ollama", {"GET /api/ps": loaded(8192)}),
        ("mine", {"GET /api/ps": loaded(8192)}),
        ("mine", {"GET /props": {"default_generation_settings": {"n_ctx": 8192}}}),
        ("mine", {"GET /v1/models": {"data": [{"id": "qwen3", "max_model_len": 8192}]}}),
        ("dmr", {"GET /engines/llama.cpp/v1/models/qwen3": {"dmr": {"context_window": 8192}}}),
    ],
    ids=["Ollama", "Ollama by another name", "llama.cpp", "vLLM", "Model Runner"],
)
def test_the_servers_window_is_used(covey, model, local, provider, pages):
    model.pages = pages
    run = covey.start(local(provider)).conclude()
    assert (window_of(run), warnings_of(run)) == (8192, [])


@pytest.mark.parametrize("provider", ["ollama", "mine"])
def test_ollama_is_asked_after_it_has_loaded_the_model_for_covey(covey, model, local, provider):
    def load():
        model.pages["GET /api/ps"] = loaded(4096)
        return {"done_reason": "load"}

    model.pages = {"GET /api/ps": loaded(99000), "POST /api/generate": load}
    assert window_of(covey.start(local(provider)).conclude()) == 4096
    assert ("POST /api/generate", {"model": "qwen3"}) in model.page_requests


@pytest.mark.parametrize("provider", ["ollama", "dmr", "mine"])
def test_an_unknown_window_is_warned_of_once(covey, local, provider):
    run = covey.start(local(provider, solo("think", model="local")))
    run.root.call("think", thought="a")
    (warning,) = warnings_of(run.conclude())
    assert "provider_opts.context_size" in warning
    assert "did not tell its context window" in run.stderr


def test_a_context_size_beyond_ollamas_window_is_cut_to_it(covey, model, local):
    model.pages = {"GET /api/ps": loaded(4096)}
    run = covey.start(local("ollama", context_size=32000)).conclude()
    assert window_of(run) == 4096
    assert "OLLAMA_CONTEXT_LENGTH" in warnings_of(run)[0]


def test_a_prompt_that_ollama_would_cut_is_not_sent(covey, model, local):
    model.pages = {"GET /api/ps": loaded(100)}
    run = covey.start(local("ollama", solo(model="local", instruction="Many words. " * 200)))
    assert "does not fit the window of 100 tokens" in run.finish(1).event("error")["error"]
    assert model.requests() == []


def test_the_reply_to_a_prompt_that_ollama_did_cut_is_no_answer(covey, model, local):
    model.pages = {"GET /api/ps": loaded(3000)}
    run = covey.start(local("ollama"))
    run.root.exchange.usage = Usage(fresh_input=3000, output=1)
    run.root.say("An answer to the half that was read.")
    assert "cut the prompt to its window of 3000 tokens" in run.finish(1).event("error")["error"]


def test_a_model_that_ollama_lacks_gets_its_error_and_no_word_of_windows(covey, model, local):
    model.pages = {**NOTHING_LOADED, "POST /api/generate": {"error": "model 'qwen3' not found"}}
    run = covey.start(local("ollama"))
    run.root.exchange.refuse(404, "model 'qwen3' not found")
    assert "not found" in run.finish(1).stderr
    assert warnings_of(run) == []


def test_another_server_is_not_asked_if_the_file_gives_the_window(covey, model, local):
    assert window_of(covey.start(local("mine", context_size=5000)).conclude()) == 5000
    assert model.page_requests == []


def test_model_runner_is_given_its_settings_first(covey, model, local):
    page = "POST /engines/llama.cpp/_configure"
    model.pages = {page: {}}
    run = covey.start(local("dmr", context_size=9000, runtime_flags="--threads 4")).conclude()
    settings = {"model": "qwen3", "context-size": 9000, "runtime-flags": ["--threads", "4"]}
    assert model.page_requests == [(page, settings)]
    assert (window_of(run), warnings_of(run)) == (9000, [])


def test_tasks_share_one_inquiry_and_it_survives_the_stop_of_the_first(covey, model, local):
    is_asked, may_answer = threading.Event(), threading.Event()

    def load():
        is_asked.set()
        may_answer.wait(PATIENCE_SECONDS)
        model.pages["GET /api/ps"] = loaded(8192)
        return {}

    model.pages = {**NOTHING_LOADED, "POST /api/generate": load}
    team = {"agents": {"root": agent(delegates_to=["worker"]), "worker": agent(model="local")}}
    run = covey.start(local("ollama", team))
    first = run.root.spawn("worker", "first")
    assert is_asked.wait(PATIENCE_SECONDS)
    others = run.root.spawn_all("worker", ["second", "third", "fourth"])
    run.root.stop(first)
    may_answer.set()
    for worker in others:
        assert run.root.collect(worker, "done")["status"] == "completed"
        assert run.event("token_usage", task_id=worker.id)["usage"]["context_limit"] == 8192
    run.conclude()
    assert [name for name, _ in model.page_requests].count("POST /api/generate") <= 2
