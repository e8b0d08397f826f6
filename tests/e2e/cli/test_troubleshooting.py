"""The steps of docs/troubleshooting.md lead from a failed task to its result."""

import shlex

import manual
from support.teams import crew


def test_a_failed_task_is_found_explained_and_continued(covey, model):
    def start(command):
        return covey.launch(*shlex.split(command)[1:])

    def output_of(command):
        return start(command).finish().stdout

    run = covey.start(crew())
    failing, sound = run.root.spawn_all("worker", ["first part", "second part"])
    failing.fail("the model is unwell")
    run.root.wait(failing)
    run.root.collect(sound, "The second is sound.")
    run.conclude()

    output_of(manual.command("docs/troubleshooting.md", "covey check"))
    output_of(manual.command("docs/troubleshooting.md", "covey doctor team.yaml"))
    listing = output_of(manual.command("docs/troubleshooting.md", "covey tasks list"))
    assert "failed" in next(line for line in listing.splitlines() if "first part" in line)
    view = start(manual.command("docs/troubleshooting.md", "covey tasks view")).finish()
    assert "the model is unwell" in view.stdout + view.stderr
    export = output_of(manual.command("docs/troubleshooting.md", "covey sessions export"))
    assert "The second is sound." in export

    model.play(lambda exchange: exchange.reply("Now it is done."))
    retry = output_of(manual.script("docs/troubleshooting.md", "covey run"))
    assert retry == "Now it is done.\n"
    assert [len(model.requests(part)) for part in ("first part", "second part")] == [2, 1]
