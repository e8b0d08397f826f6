"""Endings and refusals that another try, a compaction or fewer requests at once can mend."""

import json
import threading

import pytest
from support import PATIENCE_SECONDS, both_runners
from support.messages import Usage, call, write
from support.run import PROMPT
from support.teams import crew, solo, with_model

SUMMARY_REQUEST = "Summarize this conversation."
ANTHROPIC = pytest.mark.parametrize("api", ["anthropic"])


def send_error(exchange, status, error):
    """With a `status` of 200, it is an event of the stream."""
    if status == 200:
        exchange.stream.text("So")
        exchange.send_chunk(f"data: {json.dumps({'error': error})}\n\n")
        exchange.end_body()
    else:
        exchange.respond(status, json.dumps({"error": error}), "application/json")


def stop_anthropic(exchange, reason):
    event = {
        "type": "message_delta",
        "delta": {"stop_reason": reason},
        "usage": {"output_tokens": 9},
    }
    exchange.send_chunk(f"data: {json.dumps(event)}\n\n")
    exchange.send_chunk('data: {"type": "message_stop"}\n\n')
    exchange.end_body()


def start_with_history(covey, **model_settings):
    """About 10,000 tokens of it."""
    run = covey.start(with_model(solo("think"), **model_settings))
    for number in range(3):
        run.root.exchange.usage = Usage(fresh_input=1000, output=10)
        run.root.exchange.reply("word " * 2000, call("think", thought=str(number)))
    return run


def assert_compacts_and_goes_on(run):
    run.actor(SUMMARY_REQUEST).say("What was done.")
    assert "What was done." in "".join(run.root.request.texts("user"))
    run.conclude()


KEEP_ALIVES = {
    "comment": ": OPENROUTER PROCESSING\n\n",
    "ping": 'event: ping\ndata: {"type": "ping"}\n\n',
    "empty delta": 'data: {"choices": [{"index": 0, "delta": {"content": ""}}]}\n\n',
}


@pytest.mark.parametrize("kind", KEEP_ALIVES)
def test_a_stream_of_keep_alives_alone_is_a_stall(covey, kind):
    run = covey.start(solo(), "--idle-timeout", "500ms")
    exchange = run.root.exchange
    exchange.stream.text("And then")
    for _ in range(PATIENCE_SECONDS * 50):
        exchange.send_chunk(KEEP_ALIVES[kind])
        if exchange.is_disconnected(0.02):
            break
    assert exchange.is_disconnected()
    assert "stalled" in run.event("warning")["message"]


@pytest.mark.parametrize(
    ("status", "code"),
    [(400, "tool_use_failed"), (200, "tool_use_failed"), (400, "json_validate_failed")],
)
def test_a_reply_that_groq_throws_away_is_asked_for_again_with_the_reason(covey, status, code):
    run = covey.start(solo("think"))
    error = {"message": "missing properties: 'name'", "type": "invalid_request_error", "code": code}
    send_error(run.root.exchange, status, error)
    assert "missing properties: 'name'" in run.root.request.messages[-1].text
    run.root.call("think", thought="better")
    assert run.root.request.texts("user") == [PROMPT]
    assert run.conclude().event("session_finished")["usage"]["estimated_requests"] == 1


@ANTHROPIC
def test_a_reply_that_broke_its_schema_is_asked_for_again_and_runs_nothing(covey, project):
    run = covey.start(solo("filesystem"), "--yolo")
    run.root.exchange.stream.call("call_1", "write_file", [write("made").arguments])
    stop_anthropic(run.root.exchange, "schema_enforcement_failed")
    assert run.root.request.texts("assistant") == []
    run.conclude()
    assert not (project / "made").exists()


@ANTHROPIC
def test_a_reply_that_anthropic_cuts_at_the_window_is_followed_by_a_compaction(covey):
    run = start_with_history(covey)
    run.root.exchange.stream.text("Half of")
    stop_anthropic(run.root.exchange, "model_context_window_exceeded")
    assert_compacts_and_goes_on(run)


def stop_chat(exchange, text, *reasons):
    exchange.stream.text(text)
    for reason in reasons:
        exchange.send_chunk(f"data: {json.dumps({'choices': [{'finish_reason': reason}]})}\n\n")
    exchange.end_body()


@pytest.mark.parametrize("reason", ["model_length", "model_context_window_exceeded"])
def test_a_reply_that_a_chat_server_cuts_at_the_window_is_followed_by_a_compaction(covey, reason):
    run = start_with_history(covey)
    stop_chat(run.root.exchange, "Half of", reason)
    assert_compacts_and_goes_on(run)


@pytest.mark.parametrize(
    ("reasons", "error"),
    [
        (["max_tokens"], "cut off"),
        (["MAX_TOKENS"], "cut off"),
        (["length", "stop"], "cut off"),
        (["sensitive"], "withheld"),
        (["content_filter: RECITATION"], "withheld"),
        (["refusal"], "withheld"),
    ],
)
def test_half_a_reply_is_no_answer_in_any_providers_word(covey, reasons, error):
    run = covey.start(solo())
    stop_chat(run.root.exchange, "Half of", *reasons)
    assert error in run.finish(1).event("error")["error"]


@pytest.mark.parametrize(
    "reason", ["network_error", "function_call_filter: MALFORMED_FUNCTION_CALL", "tool_calls"]
)
def test_a_reply_that_broke_off_or_lost_its_call_is_asked_for_again(covey, reason):
    run = covey.start(solo("think"), "--last")
    stop_chat(run.root.exchange, "Let me look first.", reason)
    assert run.root.request.texts("assistant") == []
    assert run.conclude("42").stdout == '"42"\n'


@ANTHROPIC
def test_a_reply_of_claude_that_lost_its_call_is_asked_for_again(covey):
    run = covey.start(solo("think"))
    run.root.exchange.stream.text("Let me look first.")
    stop_anthropic(run.root.exchange, "tool_use")
    assert "none arrived" in run.root.request.messages[-1].text
    run.conclude()


@pytest.mark.parametrize(("text", "reason"), [("Done.", "eos_token"), ('{"a": 1}', "tool_calls")])
def test_a_whole_answer_may_have_an_odd_ending(covey, text, reason):
    run = covey.start(solo("think"))
    stop_chat(run.root.exchange, text, reason)
    assert run.finish().streamed_text() == text


def test_a_reply_whose_count_fills_the_window_is_followed_by_a_compaction(covey):
    run = start_with_history(covey, provider_opts={"context_size": 16_000})
    run.root.exchange.usage = Usage(fresh_input=12_000, output=4000)
    run.root.say("Half of", ending="cap")
    assert_compacts_and_goes_on(run)


@pytest.mark.parametrize(
    ("message", "window"),
    [
        ("Input length 40021 exceeds the maximum allowed input length", 128_000),
        ("Eingabe zu lang: 9.5k, erlaubt sind 8,192", 128_000),
        ("Bad request", 12_000),
    ],
    ids=["by its words", "by a size that it names", "by the window"],
)
def test_an_overflow_in_any_wording_is_compacted(covey, message, window):
    run = start_with_history(covey, provider_opts={"context_size": window})
    run.root.fail(message)
    assert_compacts_and_goes_on(run)


@pytest.mark.parametrize("message", ["Bad request", "max_tokens must be at most 8192"])
def test_another_refusal_of_a_prompt_that_fits_is_not_compacted(covey, model, message):
    run = start_with_history(covey)
    run.root.fail(message)
    assert message in run.finish(1).event("error")["error"]
    assert model.requests(SUMMARY_REQUEST) == []


@both_runners
@pytest.mark.parametrize("status", [500, 200])
def test_requests_that_share_one_window_are_sent_fewer_at_once(covey, model, status):
    """As llama.cpp does, the server fails every request that it holds when they do not fit."""
    error = {"code": 500, "message": "Context size has been exceeded.", "type": "server_error"}
    jobs = [f"job {number}" for number in range(8)]
    held, lock = [], threading.Lock()

    def release():
        with lock:
            batch, held[:] = held[:], []
        for exchange in batch:
            if len(batch) > 1:
                send_error(exchange, status, error)
            else:
                exchange.reply("done")

    def play(exchange):
        if exchange.request.subject not in jobs:
            return False
        with lock:
            held.append(exchange)
            if len(held) == 1:
                threading.Timer(0.05, release).start()  # the time that a reply takes
        return True

    model.play(play)
    run = covey.start(crew())
    run.root.spawn_all("worker", jobs)
    assert [task["status"] for task in run.root.wait()["tasks"]] == ["completed"] * 8
    run.conclude()
    assert model.requests(SUMMARY_REQUEST) == []


def test_a_429_that_means_no_money_is_not_waited_out(covey, model):
    run = covey.start(solo())
    run.root.exchange.refuse(429, "Insufficient balance", "rate_limit_error")
    assert "Insufficient balance" in run.finish(1).event("error")["error"]
    assert len(model.requests()) == 1
