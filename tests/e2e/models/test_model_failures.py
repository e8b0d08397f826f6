"""Which failures of a model are retried, and what is said when covey gives up."""

import json
import socket
import time

import pytest
from support import PATIENCE_SECONDS, every_api
from support.exchange import INVALID_BYTE
from support.launcher import MODELS
from support.messages import write
from support.run import PROMPT
from support.teams import crew, solo, with_model

pytestmark = every_api

AT_ONCE = {"retry-after-ms": "0"}
PAGE = "<html><head><style>h1 {color: red}</style></head><body><h1>Bad Gateway</h1></body></html>"


def test_a_transient_failure_is_retried_with_the_same_request(covey, model):
    run = covey.start(solo())
    for status in (408, 500, 503, 529):
        run.root.exchange.refuse(status, f"trouble {status}", headers=AT_ONCE)
    run.conclude()

    assert [request.body for request in model.requests()] == [model.requests()[0].body] * 5
    assert len(run.events("warning")) == 4
    assert "trouble 529" in run.stderr


def test_the_fifth_failure_is_the_last(covey, model):
    run = covey.start(solo())
    for _ in range(5):
        run.root.exchange.refuse(500, "still broken", headers=AT_ONCE)
    assert "still broken" in run.finish(1).event("error")["error"]
    assert len(model.requests()) == 5


def test_waiting_out_a_rate_limit_is_not_a_try(covey, model):
    run = covey.start(solo())
    for status in [429] * 7 + [500] * 4:
        run.root.exchange.refuse(status, "not now", "rate_limit_error", AT_ONCE)
    run.conclude()
    assert len(model.requests()) == 12


def test_no_retry_comes_before_retry_after(covey):
    run = covey.start(solo())
    exchange = run.root.exchange
    refused_at = time.monotonic()
    exchange.refuse(429, "slow down", "rate_limit_error", {"Retry-After": "1.2"})
    assert run.root.exchange.arrived_at - refused_at >= 1.2
    run.conclude()


def test_tasks_that_fail_together_back_off_by_different_amounts(covey):
    run = covey.start(crew())
    workers = run.root.spawn_all("worker", [f"job {number}" for number in range(10)])
    for worker in workers:
        worker.exchange.refuse(503, "busy")

    delays = [run.event("warning", task_id=worker.id)["retry_in_ms"] for worker in workers]
    assert len(set(delays)) > 1
    assert all(0 < delay <= 8000 for delay in delays)


@pytest.mark.parametrize(
    ("status", "kind"),
    [(400, "invalid_request_error"), (402, "billing_error"), (429, "insufficient_quota")],
)
def test_a_failure_that_no_wait_would_end_is_not_retried(covey, model, status, kind):
    run = covey.start_plain(solo())
    run.root.exchange.refuse(status, "the server's own words", kind, AT_ONCE)
    assert "the server's own words" in run.finish(1).stderr
    assert (run.stdout, len(model.requests())) == ("", 1)


def test_a_rejected_key_names_its_variable(covey, api):
    run = covey.start_plain(solo())
    run.root.exchange.refuse(401, "invalid key", "authentication_error")
    provider = MODELS[api].partition("/")[0]
    assert f"check the key in {provider.upper()}_API_KEY" in run.finish(1).stderr


def test_a_wrong_address_is_shown_without_its_password_and_query(covey, model):
    url = model.url.replace("//", "//me:hunter2@") + "/elsewhere?pass=sesame"
    model.refuse_all(PROMPT, 404, "no such page")
    run = covey.start_plain(with_model(solo(), base_url=url))
    assert f"check the model's name and the URL, {model.url}/elsewhere/" in run.finish(1).stderr
    assert "hunter2" not in run.stderr
    assert "sesame" not in run.stderr


@pytest.mark.parametrize(("status", "tries"), [(502, 5), (404, 1), (200, 1)])
def test_an_html_page_is_described_and_not_dumped(covey, status, tries):
    run = covey.start_plain(solo())
    for _ in range(tries):
        run.root.exchange.respond(status, PAGE, "text/html", AT_ONCE)

    run.finish(1)
    assert all(part in run.stderr for part in (str(status), "HTML", "Bad Gateway"))
    assert "<h1>" not in run.stderr
    assert "color: red" not in run.stderr


@pytest.mark.parametrize(
    ("status", "body", "complaint"),
    [
        (200, '{"error": null, "output": []}', "HTTP 200: not an event stream"),
        (400, '{"error": null, "message": "too odd"}', "HTTP 400: too odd"),
    ],
    ids=["whole reply", "refusal"],
)
def test_an_error_that_is_null_does_not_hide_the_cause(covey, status, body, complaint):
    run = covey.start_plain(solo())
    run.root.exchange.respond(status, body, "application/json")
    run.await_stderr(f"HTTP {status}")
    assert complaint in run.stderr
    run.finish(1)


FRAMINGS = {
    "event": lambda error: f"data: {json.dumps({'error': error})}\n\ndata: [DONE]\n\n",
    "unfinished": lambda error: f"event: error\ndata: {json.dumps({'error': error})}",
    "bare after a ping": lambda error: f"data: {{}}\n\ndata: {json.dumps(error)}\n\n",
    "in a response": lambda error: f"data: {json.dumps({'response': {'error': error}})}\n\n",
}


@pytest.mark.parametrize("framing", FRAMINGS)
def test_an_error_framed_as_a_stream_is_judged_by_its_status(covey, model, api, framing):
    run = covey.start(solo())
    key = covey.environment[f"{MODELS[api].partition('/')[0].upper()}_API_KEY"]
    for status in [429] * 6 + [401]:
        body = FRAMINGS[framing]({"message": f"not with {key}"})
        run.root.exchange.respond(status, body, "text/event-stream", AT_ONCE)
    assert "HTTP 401: not with [redacted]; check the key" in run.finish(1).event("error")["error"]
    assert len(model.requests()) == 7


def test_an_exhausted_quota_framed_as_a_stream_is_not_retried(covey, model):
    run = covey.start_plain(solo())
    body = FRAMINGS["event"]({"type": "insufficient_quota", "message": "no credit"})
    run.root.exchange.respond(429, body, "text/event-stream", AT_ONCE)
    assert "HTTP 429: no credit" in run.finish(1).stderr
    assert len(model.requests()) == 1


BREAKAGES = {
    "connection lost": lambda exchange: exchange.hang_up(),
    "no stop reason": lambda exchange: exchange.end_body(),
    "error event": lambda exchange: exchange.stream.error("overloaded_error", "Overloaded"),
    "not JSON": lambda exchange: exchange.send_chunk('data: {"choices": [\n\n'),
}


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_a_broken_stream_is_retried_and_nothing_of_it_is_used(covey, project, breakage):
    run = covey.start_plain(solo("filesystem"), "--yolo")
    exchange = run.root.exchange
    exchange.stream.text("A false start.")
    exchange.stream.call("call_broken", "write_file", [write("made").arguments])
    BREAKAGES[breakage](exchange)
    exchange.abandon()

    assert [message.role for message in run.root.request.messages] == ["user"]
    assert run.conclude("The answer.").stdout == "The answer.\n"
    assert not (project / "made").exists()


def test_a_task_whose_stream_is_cut_short_fails_alone(covey):
    run = covey.start(crew())
    broken, sound = run.root.spawn_all("worker", ["broken", "sound"])
    sound.begin("Still ")
    for _ in range(4):
        broken.exchange.refuse(500, "trouble", headers=AT_ONCE)
    broken.begin("It got this far")
    broken.exchange.hang_up()
    sound.say("here.")

    failed, completed = run.root.wait()["tasks"]
    assert (failed["status"], failed["output"]) == ("failed", "It got this far")
    assert "cut short" in failed["error"]
    assert (completed["status"], completed["output"]) == ("completed", "Still here.")
    run.conclude()


def test_a_silent_stream_is_dropped_and_retried(covey):
    run = covey.start(solo(), "--idle-timeout", "1s")
    silent = run.root.exchange
    silent.stream.text("And then")
    assert silent.is_disconnected(PATIENCE_SECONDS)
    assert "stalled" in run.event("warning")["message"]
    silent.abandon()
    assert run.root.request.body == silent.request.body


@pytest.mark.slow
def test_a_model_that_stays_silent_fails_as_stalled(covey):
    run = covey.start(solo(), "--idle-timeout", "100ms")
    error = run.finish(1).event("error")["error"]
    assert "stalled" in error
    assert "--idle-timeout" in error
    assert len(run.events("warning")) == 4


def test_a_server_that_is_down_is_named_and_retried(covey):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = deaf.getsockname()[1]
        run = covey.start(with_model(solo(), base_url=f"http://127.0.0.1:{port}"))
        assert str(port) in run.event("warning")["message"]
        run.abort()


def test_invalid_utf8_and_odd_escapes_in_a_stream_are_repaired(covey):
    run = covey.start_plain(solo())
    exchange = run.root.exchange
    exchange.stream.text("a\0b ")
    exchange.stream.text("c\ud83dd ")
    exchange.stream.text("e😀f ")
    exchange.stream.text(f"g{INVALID_BYTE}h")
    assert run.conclude("").stdout == "a\ufffdb c\ufffdd e😀f g\ufffdh\n"
