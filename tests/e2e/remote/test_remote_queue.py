"""Reaching the queue: credentials, TLS, and all that can be wrong with a server or a message."""

import json
import socket
import subprocess
from contextlib import closing

import pytest
from support.launcher import LONG_LEASE
from support.messages import shell
from support.nats import Cable, Client
from support.nats_credentials import issue
from support.teams import crew

PASSWORD = "open@sesame/9"
ESCAPED = "open%40sesame%2F9"
STRANGER = "covey.to.00000000-0000-4000-8000-000000000000"


@pytest.fixture
def unheard_port():
    """A loopback port that nobody else can have, and at which nobody listens."""
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield unheard.getsockname()[1]


def complaints(covey, url):
    """What a run and a worker each say as they exit with 1."""
    team = covey.save(crew())
    runs = [
        covey.launch("run", "--exec", "--queue", url, team, "Go on"),
        covey.launch("worker", "--queue", url, team),
    ]
    return [run.finish(1).stderr for run in runs]


def complete_a_task(run):
    assert run.root.collect(run.root.spawn("worker", "job"), "Done.")["output"] == "Done."


def test_no_server(covey, model, unheard_port):
    url = f"nats://127.0.0.1:{unheard_port}"
    assert all(f"no NATS server answers at {url}" in each for each in complaints(covey, url))
    assert model.requests() == []


def test_no_jetstream(covey):
    url = covey.nats.start(jetstream=False).url
    assert all("has no JetStream" in each for each in complaints(covey, url))


@pytest.mark.parametrize("url", ["127.0.0.1", "http://127.0.0.1", "nats://me:se/cret@127.0.0.1"])
def test_a_bad_url_is_not_repeated(covey, url, unheard_port):
    for complaint in complaints(covey, f"{url}:{unheard_port}"):
        assert "must be nats://HOST:PORT" in complaint
        assert "cret" not in complaint


def test_wrong_credentials_are_named_and_not_shown(covey):
    covey.nats.start("--user", "me", "--pass", PASSWORD)
    for complaint in complaints(covey, covey.nats.url.replace("//", "//me:not-this-one@")):
        assert "refused the credentials" in complaint
        assert "not-this-one" not in complaint


def test_a_password_is_neither_shown_nor_stored_nor_inherited(covey):
    url = covey.nats.start("--user", "me", "--pass", PASSWORD).url
    run = covey.start(crew("shell"), "--yolo", "--queue", url.replace("//", f"//me:{ESCAPED}@"))
    secrets = {"COVEY_QUEUE_USER": "me", "COVEY_QUEUE_PASSWORD": PASSWORD}
    covey.environment |= secrets
    worker = covey.start_worker("team.yaml", "--queue", url)
    task = run.root.spawn("worker", "job")
    assert "COVEY_QUEUE" not in task.do(shell("env"))
    run.kill()

    stored = b"".join(path.read_bytes() for path in covey.sessions.glob("*/journal.db*"))
    assert url.encode() in stored
    assert "sesame" not in run.stdout + run.stderr + worker.stderr + stored.decode("latin-1")
    assert covey.resume().event("task_attempt", state="began")["attempt"] == 2


def test_a_token(covey):
    covey.nats.start("--auth", PASSWORD)
    covey.environment["COVEY_QUEUE_TOKEN"] = PASSWORD
    covey.start_worker(covey.save(crew()))
    complete_a_task(covey.start(crew(), *covey.queue_flags, *LONG_LEASE))


def test_a_creds_file_with_just_the_permissions_in_the_manual(covey, tmp_path):
    settings, credentials = issue(
        tmp_path, ["covey.>", "$JS.API.>", "$JS.ACK.>"], ["covey.>", "_INBOX.>"]
    )
    url = covey.nats.start("--config", settings).url
    assert all("refused the credentials" in each for each in complaints(covey, url))

    covey.environment["COVEY_QUEUE_CREDS"] = str(credentials)
    worker = covey.start_worker("team.yaml")
    run = covey.start(crew(), *covey.queue_flags, *LONG_LEASE)
    complete_a_task(run)
    assert "the queue says" not in run.conclude().stderr + worker.stderr


def test_a_login_that_lost_its_signature_is_tried_again(covey, tmp_path):
    settings, credentials = issue(tmp_path, [">"], [">"])
    covey.environment["COVEY_QUEUE_CREDS"] = str(credentials)
    team = covey.save(crew())
    with closing(Cable(covey.nats.start("--config", settings))) as cable:
        cable.signatures_to_lose = 1
        assert "refused" not in covey.start_worker(team, "--queue", cable.url).stderr
        assert cable.signatures_to_lose == 0

        cable.signatures_to_lose = 100
        refused = covey.launch("worker", "--queue", cable.url, team).finish(1)
        assert "refused the credentials" in refused.stderr
        assert cable.signatures_to_lose == 96


def certify(folder, name, host):
    key, certificate = folder / f"{name}.key", folder / f"{name}.pem"
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    options = ["-nodes", "-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{host}"]
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*command, *options, *files], check=True, capture_output=True)
    return str(certificate), str(key)


def test_tls_with_a_clients_certificate(covey, tmp_path):
    server, server_key = certify(tmp_path, "server", "localhost")
    client, client_key = certify(tmp_path, "client", "client")
    covey.nats.start(
        "--tlsverify", "--tlscert", server, "--tlskey", server_key, "--tlscacert", client
    )
    url = f"tls://localhost:{covey.nats.port}"
    covey.environment |= {"COVEY_QUEUE_CERT": client, "COVEY_QUEUE_KEY": client_key}
    assert all("TLS to the queue" in each for each in complaints(covey, url))

    covey.environment["COVEY_QUEUE_CA"] = server
    covey.start_worker("team.yaml", "--queue", url)
    complete_a_task(covey.start(crew(), "--queue", url, *LONG_LEASE))


def test_a_certificate_for_another_host_is_refused(covey, tmp_path):
    server, server_key = certify(tmp_path, "server", "elsewhere.test")
    covey.nats.start("--tls", "--tlscert", server, "--tlskey", server_key)
    covey.environment["COVEY_QUEUE_CA"] = server
    for host in ("localhost", "127.0.0.1"):
        url = f"tls://{host}:{covey.nats.port}"
        assert all("TLS to the queue" in each for each in complaints(covey, url))


def test_tls_is_not_given_up_for_a_server_without_it(covey):
    url = covey.nats.start().url.replace("nats:", "tls:")
    assert all("offers no TLS" in each for each in complaints(covey, url))


def test_a_task_waits_for_a_worker_with_the_same_team(covey):
    covey.start_worker(covey.save(crew(instruction="Be different.")), "--name", "odd")
    run = covey.start(crew(), *covey.queue_flags, *LONG_LEASE)
    task = run.root.spawn("worker", "job")
    run.await_stderr("it is queued: the team file of the worker odd differs")

    covey.start_worker("team.yaml")
    assert run.root.collect(task, "Done.")["status"] == "completed"


def test_a_worker_leaves_cleanly_while_messages_keep_coming(covey):
    """The echo shows that the flood has begun. abort() fails on a crash or a leak."""
    team = covey.save(crew())
    for _ in range(10):
        worker = covey.start_worker(team)
        with closing(Client(covey.nats)) as peer:
            peer.subscribe("echo")
            peer.publish("covey.survey", {}, times=2000)
            peer.publish("echo", b"")
            peer.publish("covey.survey", {}, times=30000)
            peer.receive()
            worker.abort()


def test_malformed_messages_and_other_versions_are_named_and_lose_no_task(covey):
    run = covey.start(crew(), *covey.queue_flags, *LONG_LEASE)
    with closing(Client(covey.nats)) as peer:
        peer.subscribe("covey.tasks.*")
        peer.subscribe("covey.survey")
        task = run.root.spawn("worker", "job")
        lane, _, content = peer.receive()
        ticket = json.loads(content)
        while not run.events("task_paused"):
            if (message := peer.receive())[0] == "covey.survey":
                peer.publish(message[1], {"covey": 2, "name": "future"})
        run.await_stderr("the worker future speaks protocol version 2")

        for subject in (lane, ticket["from"] + ".frame"):
            peer.publish(subject, b"\xff{not JSON")
            peer.publish(subject, {**ticket, "covey": 2})
        hello = {**ticket, "from": STRANGER, "offset": 0}
        stream = b'\n{"type": "hello", "name": "stranger"}\n[1, 2]\n'
        peer.publish(ticket["from"] + ".frame", json.dumps(hello).encode() + stream)
        worker = covey.start_worker("team.yaml")
        for each in (run, worker):
            each.await_stderr("a malformed message")
            each.await_stderr("a message of protocol version 2, where this covey speaks 1")
    assert run.root.collect(task, "Done.")["status"] == "completed"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["worker", "team.yaml"], "--queue nats://HOST:PORT"),
        (["worker", "--queue", "nats://127.0.0.1:{}", "-a", "wroker", "team.yaml"], "'worker'"),
        (["run", "--lease", "5s", "team.yaml", "Go on"], "--lease needs --queue"),
        (["run", "--lease", "1ms", "team.yaml", "Go on"], "from 1s to 1h"),
    ],
)
def test_a_bad_flag_is_named(covey, arguments, complaint, unheard_port):
    covey.save(crew())
    arguments = [each.format(unheard_port) for each in arguments]
    assert complaint in covey.command(*arguments, exit_code=1).stderr
