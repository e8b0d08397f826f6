"""--debug and --log-file: requests and replies as they were on the wire, without keys."""

import json
import re
import stat

import pytest
from support import every_api
from support.keys import GOOGLE_KEY, KEYS
from support.teams import crew, solo, with_model

LOG = ("--log-file", "wire.log")


def read_log(path):
    """From each request's number to its lines, each with its sign."""
    requests = {}
    for line in path.read_text().splitlines():
        number, rest = re.fullmatch(r"20\S+Z \d+\.(\d+) ([<>=] .*)", line).groups()
        requests.setdefault(int(number), []).append(rest)
    return requests


def body_of(lines):
    return json.loads([line for line in lines if line[0] == ">"][-1][2:])


@every_api
def test_a_request_and_its_reply_are_logged_without_the_key(covey, model, project):
    run = covey.start(solo(), *LOG)
    request = run.root.request
    run.root.exchange.headers = {"x-ratelimit-remaining-tokens": "999"}
    run.conclude("Forty-two")
    [lines] = read_log(project / "wire.log").values()
    assert lines[0].startswith("= root asks ")
    assert lines[1] == f"> POST {model.url}{request.path}"
    assert {"model": request.body["model"], **body_of(lines)} == request.body
    assert {"< HTTP 200", "< x-ratelimit-remaining-tokens: 999"} <= set(lines)
    assert any(line.startswith("< data: ") and '"Fort"' in line for line in lines)
    assert lines[-1].startswith("= ended")
    assert sum(line.endswith(": [redacted]") for line in lines) == 1
    assert not any(key in "".join(lines) for key in [*KEYS.values(), GOOGLE_KEY])
    assert stat.S_IMODE((project / "wire.log").stat().st_mode) == 0o600


def test_a_key_is_masked_wherever_it_is_sent_or_echoed(covey, model, project):
    url = model.url.replace("//", "//me:hunter2-in-url@") + "/v1?sig=signed-query&api-version=7"
    options = {"http_headers": {"X-Gate": "Token header-secret"}}
    run = covey.start(with_model(solo(), base_url=url, provider_opts=options), *LOG)
    exchange = run.root.exchange
    exchange.headers = {"Set-Cookie": "id=cookie-secret"}
    exchange.stream.text("\x1b[2J")
    for piece in (
        ": header-secret signed-query hunter2-in-url " + KEYS["openai"][:9],
        KEYS["openai"][9:],
        "\x1b\n",
    ):
        exchange.send_chunk(piece)
    run.conclude()
    text = (project / "wire.log").read_text()
    assert not re.search(f"hunter2|signed-query|-secret|{KEYS['openai']}|\x1b", text)
    assert "?sig=[redacted]&api-version=7" in text
    assert "< :" + " [redacted]" * 4 in text


def test_requests_in_flight_together_stay_apart_and_outlive_a_crash(covey, project):
    run = covey.start(crew(), *LOG)
    one, two = run.root.spawn_all("worker", ["one", "two"])
    two.begin("second reply")
    one.begin("first reply")
    run.kill()
    log = read_log(project / "wire.log").values()
    by_task = {body_of(lines)["messages"][-1]["content"]: "\n".join(lines) for lines in log}
    assert ("first reply" in by_task["one"], "second reply" in by_task["one"]) == (True, False)
    assert "second reply" in by_task["two"]


def test_a_refusal_and_a_broken_connection_are_logged_whole(covey, project):
    run = covey.start(solo(), *LOG)
    run.root.exchange.stream.text("half")
    run.root.exchange.hang_up()
    run.root.exchange.respond(400, "<p>" + "long " * 500 + "end", "text/html")
    run.finish(1)
    log = read_log(project / "wire.log")
    assert log[1][-1].startswith("= ended: ")
    assert log[2][-2] == "< <p>" + "long " * 500 + "end"


def test_the_questions_to_a_local_server_are_logged(covey, model, project):
    team = with_model(solo(), provider="ollama", model="qwen3", base_url=f"{model.url}/v1")
    covey.start(team, *LOG).conclude()
    assert f"> POST {model.url}/api/generate" in read_log(project / "wire.log")[1]


@pytest.mark.parametrize("flag", ["--debug", "-d"])
def test_debug_alone_names_a_new_file_in_the_state_folder(covey, flag):
    run = covey.start(solo(), flag).conclude()
    [path] = (covey.sessions.parent / "logs").iterdir()
    assert f"covey: logging requests to {path}\n" in run.stderr
    assert len(read_log(path)) == 1


def test_a_file_is_appended_to_and_only_by_a_run_that_names_it(covey, project):
    (project / "wire.log").write_text("earlier\n")
    covey.start(solo(), *LOG).conclude()
    logged = (project / "wire.log").read_text()
    assert logged.startswith("earlier\n20")
    covey.resume("More").conclude()
    assert (project / "wire.log").read_text() == logged


def test_a_file_that_cannot_be_opened_stops_the_run_before_any_request(covey, model):
    run = covey.start(solo(), "--log-file", "absent/wire.log").finish(1)
    assert "cannot open absent/wire.log" in run.stderr
    assert model.requests() == []


def test_a_full_disk_costs_the_log_and_not_the_run(covey):
    run = covey.start(solo(), "--log-file", "/dev/full").conclude()
    assert "cannot write all of /dev/full: No space left" in run.stderr


def test_a_worker_logs_the_requests_of_its_tasks(covey, project):
    covey.start_worker(covey.save(crew()), *LOG)
    run = covey.start(crew(), *covey.queue_flags)
    run.root.collect(run.root.spawn("worker", "job"), "done")
    [lines] = read_log(project / "wire.log").values()
    assert lines[0].startswith("= worker asks ")
