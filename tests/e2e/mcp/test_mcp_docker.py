"""`ref: docker:NAME` and the research examples, with a stand-in `docker` and a loopback catalog."""

import json
import os
import re
import shlex
import signal
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import manual
import pytest
import yaml
from support import everything
from support.everything import is_running
from support.launcher import REPOSITORY
from support.messages import call
from support.teams import solo

pytestmark = pytest.mark.needs_downloads

# Refuses any other use, watches its config as the gateway does, notes what it was given, and
# becomes the real test server.
DOCKER = """
import argparse, ctypes, json, os, pathlib, sys
assert sys.argv[1:4] == ["mcp", "gateway", "run"], sys.argv
parser = argparse.ArgumentParser(allow_abbrev=False)
for flag in ["--servers", "--secrets", "--config"]:
    parser.add_argument(flag, required=True)
parser.add_argument("--catalog")
given = vars(parser.parse_args(sys.argv[4:]))
secrets, config = pathlib.Path(given["secrets"]), pathlib.Path(given["config"])
modes = [path.stat().st_mode & 0o777 for path in (secrets, config)]
assert modes == [0o600, 0o600], modes
libc, modified = ctypes.CDLL(None), 0x2
assert libc.inotify_add_watch(libc.inotify_init(), bytes(config), modified) >= 0
given["arguments"] = sys.argv[1:]
seen = {"pid": os.getpid(), "secret_lines": secrets.read_text(), "settings": config.read_text()}
with open("docker.jsonl", "a") as log:
    print(json.dumps({**given, **seen}), file=log)
os.execvp("node", ["node", os.environ["EVERYTHING"], "stdio"])
"""

UVX = """
import os, sys
assert sys.argv[1:] == ["duckduckgo-mcp-server"], sys.argv
os.execvp("node", ["node", os.environ["EVERYTHING"], "stdio"])
"""

REGISTRY = {
    "duckduckgo": {"type": "server"},
    "brave": {"type": "server", "secrets": [{"name": "brave.api_key", "env": "BRAVE_API_KEY"}]},
}


@pytest.fixture
def catalog(covey, tmp_path):
    """The file that is served as Docker's catalog."""
    folder = tmp_path / "catalog"
    folder.mkdir()
    (folder / "catalog.json").write_text(json.dumps({"registry": REGISTRY}))
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/catalog.yaml"
        covey.environment["COVEY_MCP_CATALOG"] = address
        yield folder / "catalog.json"
        server.shutdown()


@pytest.fixture(autouse=True)
def programs(covey, tmp_path, catalog):
    folder = tmp_path / "bin"
    folder.mkdir()
    for name, source in [("docker", DOCKER), ("uvx", UVX)]:
        (folder / name).write_text(f"#!{sys.executable}{source}")
        (folder / name).chmod(0o755)
    covey.environment["PATH"] = f"{folder}:{covey.environment['PATH']}"
    covey.environment["EVERYTHING"] = str(everything.program())
    covey.environment["TMPDIR"] = str(covey.home)
    return folder


def gateways(project):
    log = project / "docker.jsonl"
    return list(map(json.loads, log.read_text().splitlines())) if log.exists() else []


def docker(name, **keys):
    return solo({"type": "mcp", "ref": f"docker:{name}", **keys})


def diagnose(covey, team):
    return covey.launch("doctor", covey.save(team)).finish(1).stdout


@pytest.mark.parametrize("has_flags", [True, False], ids=["with its flags", "without"])
@pytest.mark.parametrize("name", ["background_agents", "background_agents_without_docker"])
def test_the_example_runs_unchanged(covey, project, name, has_flags):
    example = REPOSITORY / f"examples/{name}.yaml"
    run = covey.start(example.read_text(), *(manual.flags_for(example) if has_flags else []))
    assert "think" in run.root.request.tools
    researchers = run.root.spawn_all("researcher", ["NATS", "Kafka", "Redis"])
    for each in researchers:
        each.send(call("echo", message=each.subject), call("toggle-simulated-logging"))
    for each in researchers:
        echo, unmarked = each.results()
        assert echo == f"Echo: {each.subject}"
        assert unmarked.startswith(("Started simulated", "Stopped simulated")) == has_flags
        each.say(f"All about {each.subject}.")
        assert len(each.outcome["denied"]) == (not has_flags)
    outputs = [task["output"] for task in run.root.wait(*researchers)["tasks"]]
    assert outputs == ["All about NATS.", "All about Kafka.", "All about Redis."]
    run.conclude()
    launched = [(each["servers"], is_running(each["pid"])) for each in gateways(project)]
    assert launched == ([] if "without" in name else [("duckduckgo", False)])


@pytest.mark.parametrize("ending", ["conclude", "abort", "kill_and_await_children"])
def test_secrets_and_config_go_in_private_files_that_do_not_outlast_the_run(covey, project, ending):
    covey.environment["BRAVE_API_KEY"] = "overridden"
    config = {"paths": ["a: b", "한"], "depth": 2}
    run = covey.start(docker("brave", env={"BRAVE_API_KEY": "o=pal"}, config=config))
    assert run.root.call("echo", message="hi") == "Echo: hi"
    (gateway,) = gateways(project)
    assert gateway["catalog"] == covey.environment["COVEY_MCP_CATALOG"]
    assert gateway["secret_lines"] == "brave.api_key=o=pal\n"
    assert yaml.safe_load(gateway["settings"]) == {"brave": config}
    getattr(run, ending)()
    assert not Path(gateway["secrets"]).exists()
    assert not Path(gateway["config"]).exists()


def test_a_secret_may_come_from_docker_agents_env_file(covey, project):
    folder = covey.home / ".config/cagent"
    folder.mkdir(parents=True)
    (folder / ".env").write_text("BRAVE_API_KEY=opal\n")
    covey.start(docker("brave")).conclude()
    (gateway,) = gateways(project)
    assert gateway["secret_lines"] == "brave.api_key=opal\n"


def test_the_gateway_is_started_as_the_manual_says(covey, project):
    covey.start(docker("duckduckgo")).conclude()
    (gateway,) = gateways(project)
    shown = manual.command("docs/mcp.md", "docker mcp gateway")
    assert re.fullmatch(
        re.sub("[A-Z]+", "[^ ]+", shown), " ".join(["docker", *gateway["arguments"]])
    )


def identity(path):
    """Of the file that is there now, as the number of a closed descriptor is used again."""
    try:
        status = Path(path).stat()
    except FileNotFoundError:
        return None
    return status.st_dev, status.st_ino


def test_a_gateway_that_has_ended_leaves_no_file_open(covey, project):
    lifecycle = {"restart": "never"}
    run = covey.start(docker("brave", env={"BRAVE_API_KEY": "opal"}, lifecycle=lifecycle))
    run.root.arrive()
    (gateway,) = gateways(project)
    files = {gateway[flag]: identity(gateway[flag]) for flag in ("secrets", "config")}
    os.kill(gateway["pid"], signal.SIGKILL)
    run.root.call("echo", message="This may still reach the dying server.")
    assert "allows no restart" in run.root.call("echo", message="hi")
    assert all(identity(path) != earlier for path, earlier in files.items())


@pytest.mark.parametrize("content", [None, "<html>Log in to the network</html>"])
def test_a_server_starts_when_the_catalog_cannot_be_read(covey, project, catalog, content):
    catalog.write_text(content) if content else catalog.unlink()
    run = covey.start(docker("duckduckgo"))
    assert run.root.call("echo", message="hi") == "Echo: hi"
    assert [each["catalog"] for each in gateways(project)] == [None]


def test_a_failure_without_the_catalog_names_both_causes(covey, catalog, programs):
    catalog.unlink()
    (programs / "docker").write_text("#!/bin/sh\necho 'no daemon' >&2; exit 1")
    report = diagnose(covey, docker("brave"))
    assert "catalog cannot be read (HTTP 404)" in report
    assert "no daemon" in report


@pytest.mark.parametrize(
    ("team", "cause"),
    [
        (docker("brave"), "it needs BRAVE_API_KEY; set that"),
        (docker("brave", env={"BRAVE_API_KEY": "a\nother=b"}), "holds a line break"),
        (docker("duckduckg"), "no server 'duckduckg'; did you mean 'duckduckgo'?"),
    ],
    ids=["no secret", "two lines", "misspelt"],
)
def test_the_gateway_is_not_started_in_vain(covey, project, team, cause):
    assert cause in diagnose(covey, team)
    assert gateways(project) == []


def test_without_docker_the_message_shows_the_command_form(covey):
    covey.environment["PATH"] = str(covey.home)
    run = covey.start(docker("duckduckgo"))
    stderr = run.conclude().stderr
    assert "there is no 'docker' on PATH" in stderr
    assert "{type: mcp, command: uvx, args: [duckduckgo-mcp-server]}" in stderr


@pytest.mark.parametrize("transport", ["json"])
def test_a_remote_entry_of_the_catalog_needs_no_gateway(covey, project, catalog, puppet):
    entry = {"type": "remote", "remote": {"url": puppet.url, "transport_type": "streamable-http"}}
    catalog.write_text(json.dumps({"registry": {"hosted": entry}}))
    assert list(covey.start(docker("hosted")).root.request.tools) == ["probe"]
    assert gateways(project) == []


@pytest.mark.parametrize("transport", ["json"])
def test_a_remote_entry_sends_its_headers_with_its_own_secrets(covey, catalog, puppet):
    headers = {"Authorization": "Bearer ${TOKEN}", "X-Other": "[$HOME]", "Accept": "text/plain"}
    entry = {
        "type": "remote",
        "remote": {"url": puppet.url, "headers": headers},
        "secrets": [{"name": "hosted.token", "env": "TOKEN"}],
    }
    catalog.write_text(json.dumps({"registry": {"hosted": entry}}))
    assert "it needs TOKEN" in diagnose(covey, docker("hosted"))
    assert puppet.peers == []

    covey.start(docker("hosted", env={"TOKEN": "opal"})).root.send(call("probe"))
    sent = puppet.next("tools/call").peer.headers
    assert (sent["Authorization"], sent["X-Other"]) == ("Bearer opal", "[]")
    assert sent.get_all("Accept") == ["application/json, text/event-stream"]


def test_a_gateway_whose_server_did_not_start_has_failed(covey, model, programs, puppet):
    puppet.tools = []
    relay = puppet.toolset()
    (programs / "docker").write_text(
        '#!/bin/sh\necho "  > Can\'t start duckduckgo: no such image" >&2; seq 500 >&2\n'
        f"exec {shlex.join([relay['command'], *relay['args']])}"
    )
    cause = "Docker's gateway offers no tools: Can't start duckduckgo: no such image"

    assert cause in covey.start(docker("duckduckgo", lifecycle={"required": True})).finish(1).stderr
    assert model.requests() == []
    assert cause in diagnose(covey, docker("duckduckgo"))
