"""With no ID, and for -1, a command means the newest session of this project."""

import json
import subprocess

import pytest
from support.checkout import spawn_apart
from support.messages import write
from support.teams import crew, solo


def enter(covey, folder, is_checkout=False):
    folder.mkdir(parents=True, exist_ok=True)
    if is_checkout:
        subprocess.run(["git", "init", "-q", folder], check=True)
    covey.directory = folder
    return folder


def store(covey, *flags):
    return covey.start(solo(), *flags).conclude().event("session_finished")["session_id"]


def chosen(covey, *name):
    return json.loads(covey.command("sessions", "export", "--json", *name).stdout)["session_id"]


def test_a_merge_is_of_this_repositorys_session(covey, checkout, project):
    run = covey.start(crew("filesystem"), "--yolo")
    worker = spawn_apart(run, run.root, "job")
    worker.do(write("new.txt"))
    run.root.collect(worker, "Written.")
    run.conclude()
    enter(covey, project.parent / "other", is_checkout=True)
    store(covey)

    enter(covey, project / "below")
    assert covey.command("tasks", "merge", "1").stderr == ""
    assert (project / "new.txt").exists()


def test_places_count_only_this_projects_sessions(covey, project):
    first = store(covey)
    enter(covey, project / "below")
    below = store(covey)
    assert chosen(covey) == below
    enter(covey, project)
    second = store(covey)
    enter(covey, project / "clone", is_checkout=True)
    enter(covey, project)
    cloned = store(covey, "--working-dir", "clone")

    assert [chosen(covey, place) for place in ("-1", "-2")] == [second, first]
    assert "2 are stored" in covey.command("sessions", "delete", "-3", exit_code=1).stderr
    resumed = covey.resume("--working-dir", "clone").finish()
    assert resumed.event("session_finished")["session_id"] == cloned


def test_a_moved_project_finds_its_session(covey, project):
    session = store(covey)
    enter(covey, project.rename(project.parent / "moved"))
    covey.command("sessions", "delete", "-1", exit_code=1)
    assert f"works in {project}" in covey.command("tasks").stderr
    covey.resume("--working-dir", ".", "team.yaml").finish()
    assert chosen(covey) == session
    assert covey.command("tasks").stderr == ""


def test_a_checkout_of_the_home_folder_is_no_project(covey):
    enter(covey, covey.home, is_checkout=True)
    enter(covey, covey.home / "one")
    store(covey)
    enter(covey, covey.home / "two")
    assert f"no session of {covey.home}/two" in covey.command("tasks", exit_code=1).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "--session", "-1", "Clean up this folder"],
        ["serve", "mcp", "--session", "-1"],
        ["tasks", "stop", "--all"],
        ["sessions", "export"],
        ["sessions", "delete", "-1"],
    ],
    ids=" ".join,
)
def test_another_projects_session_is_never_picked(covey, model, project, arguments):
    store(covey, "--yolo")
    other = enter(covey, project.parent / "other")
    assert f"no session of {other}" in covey.command(*arguments, exit_code=1).stderr
    assert len(model.requests()) == 1


def test_attach_picks_no_other_projects_session(covey, terminal, project):
    store(covey)
    enter(covey, project.parent / "other")
    terminal.run(command="attach")
    terminal.see("there is no session of", "exit=1")


def test_an_id_works_anywhere_and_the_folder_and_yolo_are_said(covey, project):
    session = store(covey, "--yolo")
    here = covey.resume().finish().stderr
    assert "--yolo" in here
    assert "works in" not in here

    enter(covey, project.parent / "other")
    assert str(project) in covey.command("sessions").stdout
    assert f"works in {project}" in covey.command("tasks", "--session", session[:3]).stderr
    run = covey.launch("run", "--json", "--session", session[:8], "Continue").conclude()
    assert run.event("session_finished")["session_id"] == session
    assert f"works in {project}" in run.stderr
    assert "--yolo" in run.stderr
    assert "--yolo" not in covey.command("run", "--session", session, "--safety", "default").stderr


def test_the_ui_says_them_too(covey, terminal, project):
    session = store(covey, "--yolo")
    enter(covey, project.parent / "other")
    terminal.open(columns=200)
    terminal.run(session, command="attach")
    terminal.see("Enter send", "works in", "keeps --yolo")


def test_a_name_that_starts_like_another_neither_resumes_nor_deletes_it(covey):
    store(covey, "--session", "review-1")
    assert chosen(covey, "rev") == "review-1"
    covey.command("sessions", "delete", "review", exit_code=1)
    assert store(covey, "--session", "review") == "review"
    assert chosen(covey, "review") == "review"
    assert "several sessions" in covey.command("sessions", "export", "rev", exit_code=1).stderr
