"""covey sessions: list, export and delete."""

import json
import re

from support.messages import call
from support.teams import crew, solo

AWKWARD = "```\n# Heading <script>\n````` ![x](http://example.com) 한국어"


def listed(covey, exit_code=0):
    return covey.command("sessions", "--json", exit_code=exit_code).events()


def test_sessions_are_listed_newest_first_and_deleted_unless_live(covey, model):
    assert "No session" in covey.command("sessions").stdout
    model.play(lambda exchange: exchange.request.subject != "Live" and exchange.reply("Done"))
    totals = [
        covey.start(solo(), messages=[title]).finish().event("session_finished")
        for title in ("First one", "Second \x1b[2J one")
    ]
    covey.start(solo(), messages=["Live"]).actor("Live").arrive()

    sessions = listed(covey)
    assert [each["status"] for each in sessions] == ["running", "completed", "completed"]
    assert [sessions[2][key] for key in ("title", "session_id", "usage", "cost")] == [
        "First one",
        *(totals[0][key] for key in ("session_id", "usage", "cost")),
    ]
    table = covey.command("sessions", "list").stdout
    assert "Second" in table
    assert "\x1b" not in table

    assert "is running" in covey.command("sessions", "delete", "-1", exit_code=1).stderr
    covey.command("sessions", "delete", "-2", "missing", exit_code=1)
    assert len(listed(covey)) == 3
    covey.command("sessions", "delete", "-2", "-3")
    assert [path.name for path in covey.sessions.iterdir()] == [sessions[0]["session_id"]]


def test_a_damaged_session_hides_no_other_and_can_be_deleted(covey):
    for name in ("sound", "damaged"):
        covey.start(solo(), "--session", name).conclude()
    (covey.sessions / "damaged/journal.db").write_text("notes\n" * 999)
    assert [each["session_id"] for each in listed(covey, exit_code=1)] == ["sound"]
    covey.command("sessions", "delete", "damaged")
    assert len(listed(covey)) == 1


def run_awkwardly(covey):
    run = covey.start(crew("think"))
    worker = run.root.spawn("worker", "job")
    worker.do_all([call("think", thought=AWKWARD), call("no_such_tool")])
    run.root.collect(worker, AWKWARD)
    return run.conclude()


def test_the_json_export_has_every_event_that_is_no_delta(covey):
    run = run_awkwardly(covey)
    exported = json.loads(covey.command("sessions", "export", "--json").stdout)
    assert exported["events"] == [each for each in run.events() if each["type"] != "agent_choice"]
    assert [each["output"] for each in exported["tasks"]] == ["All done.", AWKWARD]


def test_in_the_markdown_export_outside_text_is_never_markup(covey):
    run_awkwardly(covey)
    exported = covey.command("sessions", "export", "-1").stdout
    markup = re.sub(r"^(`{3,})text\n.*?^\1$", "", exported, flags=re.MULTILINE | re.DOTALL)
    assert f"text\n{AWKWARD}\n``````\n" in exported
    assert re.findall(r"^#+ \w+", markup, re.MULTILINE) == ["# Session", "## Root", "## Task"]
    assert "<script>" not in markup
