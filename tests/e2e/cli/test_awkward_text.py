"""The same awkward strings go down every path, and each arrives as text and nothing else."""

import base64
import json
import re
import shlex
from urllib.parse import unquote

import pytest
from support.checkout import start_apart
from support.messages import call, write
from support.puppet import tool
from support.run import PROMPT
from support.teams import agent, crew, solo

AWKWARD = [
    '\'; touch owned; echo "$(touch owned)`touch owned`" \\ $HOME',
    "--output=owned -f",
    ":(exclude)* [a] ? {b,c} ~ > owned",
    "a\r\nX-Owned: 1\r\n\r\ndata: {}",
    "'); DROP TABLE memories; -- %_",
    "?a=b&c#d%2F%00 %s%n+",
    "${env.OPENAI_API_KEY} {{results.0}} {}",
    "\x1b[2J\x1b]0;owned\x07\x9b1m\x08\u202eowned",
    "```\n# owned <script> [a](b) | c",
    "a.*.> 한글 🦆 e\u0301 \u2028\ufeff.",
]
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.fixture(autouse=True)
def _nothing_was_run(tmp_path):
    yield
    assert list(tmp_path.rglob("owned")) == []


def parts(path):
    return path.read_bytes().decode().split("\0")[:-1]


def test_the_shell_of_scripts_hooks_and_post_edit_commands(covey, project):
    script = {"cmd": 'printf "%s\\0" "$text" >> .script', "args": {"text": {}}}
    after = {"path": "*", "cmd": "printf '%s\\0' $file >> .edited"}
    hooks = {
        "pre_tool_use": [
            {"matcher": "say", "hooks": [{"type": "command", "command": "cat >> .hook"}]}
        ]
    }
    toolsets = [
        {"type": "script", "shell": {"say": script}},
        {"type": "file", "post_edit": [after]},
    ]
    root = covey.start(solo(*toolsets, hooks=hooks), "--yolo").root
    for text in AWKWARD:
        root.do_all([call("say", text=text), write(text)])

    assert parts(project / ".script") == AWKWARD
    assert parts(project / ".edited") == [f"{project}/{text}" for text in AWKWARD]
    told = map(json.loads, (project / ".hook").read_bytes().splitlines())
    assert [each["tool_input"]["text"] for each in told] == AWKWARD


def test_the_flag_that_a_denial_suggests(covey, project):
    first = covey.start(solo("filesystem"))
    first.root.do_all(list(map(write, AWKWARD)))
    denials = first.conclude().events("tool_call_denied")
    flags = [shlex.split(denial["allow_flags"]) for denial in denials]
    assert all(rule.startswith("write_file:path=") and rule.isprintable() for _, rule in flags)

    second = covey.start(solo("filesystem"), *(word for each in flags for word in each))
    second.root.do_all([*map(write, AWKWARD), write("other")])
    assert {path.name for path in project.iterdir()} == {*AWKWARD, "team.yaml"}


def test_git_by_a_task_text_and_file_names(covey, checkout):
    run = covey.start(crew("filesystem"), "--yolo")
    task_text = "\n".join([AWKWARD[1], *AWKWARD])
    run.root.do(start_apart(task_text))
    worker = run.actor(AWKWARD[1])
    worker.do_all([write(text, text) for text in AWKWARD])
    worker.say("Written.")
    run.root.call("merge_background_agent", task_id=run.event("task_finished")["task_id"])
    run.root.wait()
    run.conclude()

    assert [(checkout.path / text).read_bytes().decode() for text in AWKWARD] == AWKWARD
    assert checkout.is_tidy()
    assert checkout.git("log", "-1", "--no-merges", "--format=%s").startswith(AWKWARD[1])


def test_git_by_the_names_of_agents(covey, model, checkout):
    model.play(lambda exchange: exchange.request.subject == "job" and exchange.reply("Done."))
    agents = {text: agent(worktree=True) for text in AWKWARD}
    run = covey.start({"agents": {"root": agent(delegates_to=AWKWARD), **agents}})
    run.root.do_all([call("transfer_task", agent=text, task="job") for text in AWKWARD])
    ends = run.conclude().events("task_finished", status="completed")

    assert sorted(end["agent_name"] for end in ends) == sorted(AWKWARD)
    assert checkout.is_tidy()
    assert not CONTROL.search(run.stderr + covey.command("tasks").stdout)


def test_urls_and_json_bodies(covey, site):
    config = {"name": "ask", "endpoint": site.url + "/${text}?q=${text}", "args": {"text": {}}}
    toolset = {"type": "api", "allow_private_ips": True, "api_config": {**config, "method": "POST"}}
    root = covey.start(solo(toolset), "--yolo").root
    for text in AWKWARD:
        root.call("ask", text=text)
        path, query = re.fullmatch(r"/([\w.~%-]+)\?q=([\w.~%-]+)", site.visits[-1].target).groups()
        assert unquote(path) == unquote(query) == json.loads(site.visits[-1].body)["text"] == text


@pytest.mark.parametrize("transport", ["events"])
def test_headers_and_the_messages_of_an_mcp_server(covey, puppet):
    schema = {"properties": {"text": {"type": "string", "x-mcp-header": "Text"}}}
    puppet.is_modern = True
    puppet.tools = [tool("probe", inputSchema=schema)]
    root = covey.start(solo(puppet.toolset())).root
    for text in AWKWARD:
        root.send(call("probe", text=text))
        incoming = puppet.next("tools/call")
        header = incoming.peer.headers["Mcp-Param-Text"]
        encoded = re.fullmatch(r"=\?base64\?(.*)\?=", header)
        assert (base64.b64decode(encoded[1]).decode() if encoded else header) == text
        assert "X-Owned" not in incoming.peer.headers
        incoming.answer(text)
        assert root.results() == [text]


def test_sql(covey):
    root = covey.start(solo("memory"), "--yolo").root
    root.do_all([call("add_memory", memory=text, category=text) for text in AWKWARD])
    for text in AWKWARD:
        found = json.loads(root.call("search_memories", query=text, category=text))
        assert [each["memory"] for each in found] == [text]


def echo_tasks(model):
    """Each task says its own text, and thinks it too."""

    def echo(exchange):
        [text, *_] = exchange.request.texts("user")
        calls = [] if exchange.request.results else [call("think", thought=text)]
        return text != PROMPT and exchange.reply(text, *calls)

    model.play(echo)
    spawns = [call("run_background_agent", agent="worker", task=text) for text in AWKWARD]
    return [*spawns, call("wait_background_agents")]


def test_the_store_exports_and_logs(covey, model):
    run = covey.start_plain(crew("think"))
    report = json.loads(run.root.do_all(echo_tasks(model))[-1])
    run.conclude()
    stored = json.loads(covey.command("sessions", "export", "--json").stdout)["tasks"][1:]
    markdown = covey.command("sessions", "export").stdout
    markup = re.sub(r"^(`{3,})text\n.*?^\1$", "", markdown, flags=re.MULTILINE | re.DOTALL)

    assert [task["output"] for task in report["tasks"]] == AWKWARD
    assert [(task["task"], task["output"]) for task in stored] == [(text, text) for text in AWKWARD]
    assert "owned" in markdown
    assert "owned" not in markup
    assert not CONTROL.search(run.stderr + markdown + covey.command("tasks").stdout)


def test_the_terminal(model, terminal):
    terminal.start(crew("think"))
    title = terminal.ask("#{pane_title}")
    terminal.root.do_all(echo_tasks(model))
    terminal.root.say("Before.\n\n" + "\n\n".join(AWKWARD[5:8]) + "\n\nAfter.")

    terminal.see("Before", r"%s%n", r"\$\{env.OPENAI_API_KEY\}", r"\[2J.*0;owned", "After")
    assert terminal.ask("#{pane_title}") == title


@pytest.mark.parametrize("runner", ["remote"])
def test_the_subjects_of_the_queue(covey, model):
    def echo(exchange):
        return exchange.request.subject != PROMPT and exchange.reply(
            exchange.request.texts("user")[0]
        )

    model.play(echo)
    run = covey.start(
        {"agents": {"root": agent(delegates_to=AWKWARD), **dict.fromkeys(AWKWARD, agent())}}
    )
    spawns = [call("run_background_agent", agent=text, task=text) for text in AWKWARD]
    report = json.loads(run.root.do_all([*spawns, call("wait_background_agents")])[-1])

    assert [task["output"] for task in report["tasks"]] == AWKWARD
    assert len(run.conclude().events("task_attempt", state="began")) == len(AWKWARD)
