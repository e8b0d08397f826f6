"""The harness of the end-to-end tests.

The real binary runs against a loopback server, and the test itself plays the model. The server
holds each request until the test answers it, so a test fixes the order of events without sleeping:

    run = covey.start(crew())
    worker = run.root.spawn("worker", "count sheep")  # the root's model calls a tool
    worker.say("twelve")                              # the task's model answers
    assert run.root.wait()["tasks"][0]["output"] == "twelve"
    run.conclude()

launcher, run    start covey in a clean environment, and watch it for faults; `capture` reads it
control          a bare connection to a live session
actor            one conversation, seen from the model's side
server           the loopback server; `exchange` is one request with its response
chat, anthropic  with `responses` and `gemini`, the wire formats and rules; they share `messages`
teams, keys      team files and dummy keys; `files` writes any other
harnesses        the real coding CLIs, with a module for each
everything       a real MCP server; `puppet` is one that the test plays, through `relay`
terminal         covey in tmux, for the terminal UI
hosts            clients of `covey serve mcp`: bare ones, and the official one
nats             a real NATS server, for workers; `nats_credentials` signs its users
site             a web server, for the tools that make requests
processes        a process tree that is hard to end; `children` finds those of any process
descriptors      waits for a process's end or a connection's
checkout         a git repository, and tasks in worktrees of it
journal          a stored session, cut short as by a crash
spending         round figures for budgets
chaos            a whole session played at random
standalone       a launcher and a model, for a program that is not a test
"""

import pytest

both_apis = pytest.mark.parametrize("api", ["openai", "anthropic"])
every_api = pytest.mark.parametrize("api", ["openai", "anthropic", "responses", "google"])
both_runners = pytest.mark.parametrize("runner", ["local", "remote"])


def and_remote(apis):
    """Adds to a mark of APIs one run on a worker, which has the same codecs."""
    cases = [(api, "local") for api in apis.args[1]]
    return pytest.mark.parametrize(("api", "runner"), [*cases, ("openai", "remote")])


# A safety net for every wait. No test passes or fails by how long something takes.
PATIENCE_SECONDS = 90
