"""covey doctor: the keys that it looks for, and the signals that it heeds."""

import signal

from support.keys import GOOGLE_KEY
from support.teams import solo


def test_it_finds_a_key_under_the_providers_other_name(covey):
    del covey.environment["OPENAI_API_KEY"], covey.environment["ANTHROPIC_API_KEY"]
    covey.environment["GEMINI_API_KEY"] = GOOGLE_KEY
    (covey.home / "claude").write_text("#!/bin/sh\necho 9.2.3\n")
    (covey.home / "claude").chmod(0o700)
    covey.environment["PATH"] = str(covey.home)
    report = " ".join(covey.command("doctor").stdout.split())

    assert "GOOGLE_API_KEY not set GEMINI_API_KEY set" in report
    assert "claude-code 9.2.3" in report
    assert "You need no API key" not in report
    assert "GEMINI_API_KEY" in covey.command("__man").stdout


def test_under_nohup_it_outlives_a_hang_up(covey, puppet):
    puppet.held = {"tools/list"}
    path = covey.save(solo(puppet.toolset()))
    run = covey.launch(covey.binary, "doctor", path, program="nohup")
    listing = puppet.next("tools/list")
    run.process.send_signal(signal.SIGHUP)
    listing.reply(result={"tools": puppet.tools})
    assert "is ready, with 1 tool" in run.finish().stdout
