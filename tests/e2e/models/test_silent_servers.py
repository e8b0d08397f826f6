"""llama.cpp drops tools and cuts replies without saying so. The mock does as the real one does."""

import pytest
from support.messages import Usage
from support.teams import solo

WINDOW = 8192
APIS = ["openai_chatcompletions", "openai_responses", "anthropic"]
CAUSE = "chat template has no place for tools"


@pytest.fixture
def on_llama_cpp(model):
    def make(team, api="openai_chatcompletions", supports_tools=True, **settings):
        model.pages["GET /props"] = {
            "default_generation_settings": {"n_ctx": WINDOW},
            "chat_template_caps": {"supports_tools": supports_tools},
        }
        if api == "anthropic":
            server = {"provider": "anthropic", "base_url": model.url}
        else:
            server = {"api_type": api, "base_url": f"{model.url}/v1"}
        main = {"provider": "mine", "model": "smol", **settings}
        return {**team, "providers": {"mine": server}, "models": {"main": main}}

    return make


@pytest.mark.parametrize("settings", [{}, {"provider_opts": {"context_size": 4000}}])
@pytest.mark.parametrize("wire", APIS)
def test_a_template_without_tools_stops_the_run_and_the_doctor(
    covey, model, on_llama_cpp, wire, settings
):
    team = on_llama_cpp(solo("shell"), wire, supports_tools=False, **settings)
    assert CAUSE in covey.start(team).finish(1).stderr
    assert CAUSE in covey.command("doctor", "team.yaml", exit_code=1).stdout
    assert model.requests() == []


@pytest.mark.parametrize(("toolsets", "supports_tools"), [([], False), (["shell"], True)])
def test_a_template_that_is_enough_is_used(covey, on_llama_cpp, toolsets, supports_tools):
    covey.start(on_llama_cpp(solo(*toolsets), supports_tools=supports_tools)).conclude()
    assert CAUSE not in covey.command("doctor", "team.yaml").stdout


def test_a_server_that_was_restarted_with_tools_is_asked_again(terminal, on_llama_cpp):
    terminal.start(on_llama_cpp(solo("shell"), supports_tools=False))
    terminal.see("--chat-template-file")
    on_llama_cpp(solo("shell"))
    terminal.send("Try now")
    terminal.root.say("It works.")
    terminal.see("It works.")


@pytest.mark.parametrize(
    ("settings", "usage", "exit_code"),
    [
        ({"max_tokens": 40}, Usage(22, output=40), 1),
        ({"max_tokens": 40}, Usage(22, output=39), 0),
        ({"max_tokens": 5}, Usage(22, output=16), 1),  # the least that the API takes
        ({}, Usage(22, output=WINDOW - 22), 1),
        ({}, Usage(22, output=WINDOW - 23), 0),
    ],
)
def test_a_responses_reply_that_meets_its_limit_was_cut(
    covey, on_llama_cpp, settings, usage, exit_code
):
    run = covey.start(on_llama_cpp(solo(), "openai_responses", **settings))
    run.root.exchange.usage = usage
    assert ("cut off" in run.conclude("Half a sen", exit_code).stderr) == (exit_code == 1)
