"""Model requests over TLS and HTTP/2, through a proxy, and with few descriptors."""

import os
import resource
import shutil
import ssl
import subprocess

import manual
import pytest
from nginx import nginx
from support.messages import call
from support.teams import crew, solo, with_model


@pytest.fixture
def front(covey, model):
    with nginx(model.url) as server:
        covey.environment["OPENAI_BASE_URL"] = f"{server.url}/v1"
        yield server


def fan_out(run, count):
    """Every task is in flight before any is answered."""
    tasks = run.root.spawn_all("worker", [f"job {number}" for number in range(count)])
    for task in tasks:
        task.arrive()
    for task in tasks:
        task.say(f"did {task.subject}")
    outputs = [each["output"] for each in run.root.wait(*tasks)["tasks"]]
    assert outputs == [f"did {task.subject}" for task in tasks]
    run.conclude()


def test_many_streams_share_one_connection_and_stop_ends_only_its_own(covey, front):
    covey.environment["SSL_CERT_FILE"] = str(front.bundle)
    run = covey.start(crew(), "--max-parallel", "50")
    doomed = run.root.spawn("worker", "doomed")
    doomed.begin("Half of it.")
    run.root.stop(doomed)
    assert doomed.exchange.is_disconnected(within_seconds=60)
    fan_out(run, 40)
    assert [each.split()[1] for each in front.connections()] == ["HTTP/2.0"]
    assert run.events("warning") == []


@pytest.mark.parametrize("has_bundle", [False, True], ids=["alone", "beside a bundle"])
def test_a_folder_of_certificates_is_trusted(covey, front, has_bundle):
    shutil.copy(front.folder / "certificate.pem", covey.home)
    subprocess.run(
        [*manual.command("docs/environment.md", "openssl").split(), covey.home], check=True
    )
    covey.environment["SSL_CERT_DIR"] = str(covey.home)
    if has_bundle:
        covey.environment["SSL_CERT_FILE"] = ssl.get_default_verify_paths().openssl_cafile
    covey.start(solo()).conclude()


def test_an_unknown_certificate_is_refused_at_once(covey, model, front):
    run = covey.start(solo()).finish(1)
    assert "certificate" in run.event("error")["error"]
    assert (run.events("warning"), model.requests()) == ([], [])


def test_a_proxy_carries_the_requests(covey, model):
    covey.environment["http_proxy"] = model.url
    run = covey.start(with_model(solo(), base_url="http://model.invalid/v1"))
    assert run.root.request.path == "http://model.invalid/v1/chat/completions"
    run.conclude()


def test_a_server_on_this_machine_is_not_reached_through_the_proxy(covey, model):
    covey.environment["http_proxy"] = model.url
    run = covey.start(solo())
    assert run.root.request.path == "/v1/chat/completions"
    run.conclude()


def test_requests_wait_for_a_descriptor_instead_of_failing(covey, model):
    run = covey.start(crew(), "--max-parallel", "40")
    run.root.arrive()
    limit = len(os.listdir(f"/proc/{run.process.pid}/fd")) + 3
    resource.prlimit(run.process.pid, resource.RLIMIT_NOFILE, (limit, limit))

    model.play(lambda exchange: exchange.reply("Done"))
    spawns = [call("run_background_agent", agent="worker", task=f"job {n}") for n in range(40)]
    run.root.send(*spawns)
    run.finish()
    assert [each["status"] for each in run.events("task_finished")] == ["completed"] * 40
    assert run.events("warning") == []
