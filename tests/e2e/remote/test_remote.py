"""What is particular to tasks on workers. The task tools' own tests run on them too."""

import pytest
from support.claude_code import ClaudeCode
from support.harnesses import JOB, harness_team, install
from support.launcher import LONG_LEASE
from support.messages import call, shell, write
from support.teams import agent, crew, with_rules


@pytest.fixture
def far(tmp_path):
    """A worker's own directory."""
    (tmp_path / "far").mkdir()
    return tmp_path.resolve() / "far"


def start(covey, team, *flags):
    return covey.start(team, *flags, *covey.queue_flags, *LONG_LEASE)


def denied(task):
    task.say("Done.")
    return [denial["arguments"] for denial in task.outcome["denied"]]


def test_a_task_runs_on_the_worker_with_its_key_and_files(covey, project, far):
    run = start(covey, crew("filesystem"), "--yolo")
    covey.environment["OPENAI_API_KEY"] = "the-workers-own-key"
    covey.start_worker("team.yaml", "--name", "far away", "--working-dir", str(far))
    task = run.root.spawn("worker", "job")
    task.do(write("made.txt"))

    assert task.request.headers["authorization"] == "Bearer the-workers-own-key"
    assert ((far / "made.txt").exists(), (project / "made.txt").exists()) == (True, False)
    assert "Worker:  far away\n" in run.root.list()
    assert run.root.collect(task, "Done.")["receipt"]["files_changed"] == ["made.txt"]
    attempts = [(each["attempt"], each["state"]) for each in run.events("task_attempt")]
    assert attempts == [(1, "began"), (1, "ended")]
    run.await_stderr("[#1 worker] runs on far away")


def test_a_deny_rule_of_the_session_holds_on_a_worker(covey, project, far):
    rules = ["--deny", "shell:cmd=touch *", "--deny", f"write_file:path={project}/kept/*"]
    run = start(covey, crew("shell", "filesystem"), "--yolo", *rules)
    covey.start_worker("team.yaml", "--working-dir", str(far), "--safety", "autonomous")
    task = run.root.spawn("worker", "job")
    task.do_all([shell("touch forbidden"), write("kept/file"), shell("mkdir allowed")])

    assert len(denied(task)) == 2
    assert [path.name for path in far.iterdir()] == ["allowed"]


@pytest.mark.parametrize(
    ("session", "spelling", "worker"),
    [("near", "near", "far"), ("near", "near", "far[1]"), ("near[1]", r"near\[1]", "far")],
)
def test_a_deny_rule_that_spells_the_sessions_directory_holds_for_the_workers(
    covey, project, session, spelling, worker
):
    covey.directory /= session
    far = project / worker
    for folder in (covey.directory, far):
        folder.mkdir()
    rules = [
        f"write_file:path={project}/{spelling}/kept/*",
        f"list_directory:path={project}/{spelling}",
        f"shell:cmd=touch {project}/{spelling}/made",
        f"write_file:path={project}/{spelling}by/*",
    ]
    run = start(covey, crew("shell", "filesystem"), "--yolo", *(f"--deny={rule}" for rule in rules))
    covey.start_worker("team.yaml", "--working-dir", str(far))
    results = run.root.spawn("worker", "job").do_all(
        [
            write("kept/file"),
            call("list_directory", path="."),
            shell(f"touch '{far}/made'"),
            write(f"{far}by/file"),
        ]
    )
    assert ["deny rule" in result for result in results] == [True, True, True, False]
    assert list(far.iterdir()) == []


@pytest.mark.parametrize(
    ("session", "worker", "made"),
    [
        ([], ["--allow", "shell"], set()),
        (["--yolo"], ["--deny", "shell:cmd=touch a"], {"b"}),
        (["--yolo"], ["--allow", "shell:cmd=touch a"], {"a"}),
        (["--allow", "shell"], ["--safety", "balanced"], set()),
    ],
)
def test_a_workers_rules_only_narrow(covey, far, session, worker, made):
    run = start(covey, crew("shell"), *session)
    covey.start_worker("team.yaml", "--working-dir", str(far), *worker)
    run.root.spawn("worker", "job").do_all([shell("touch a"), shell("touch b")])
    assert {path.name for path in far.iterdir()} == made


def test_the_permissions_of_a_workers_file_may_differ_and_only_narrow(covey, project, far):
    own_team = with_rules(crew("shell"), allow=["shell"], deny=["*:cmd=* a"])
    (project / covey.save(own_team)).rename(project / "own.yaml")
    covey.start_worker("own.yaml", "--working-dir", str(far))
    run = start(covey, crew("shell"), "--allow", "shell:cmd=touch *")
    run.root.spawn("worker", "job").do_all([shell("touch a"), shell("touch b"), shell("mkdir c")])
    assert [path.name for path in far.iterdir()] == ["b"]


@pytest.mark.parametrize("runner", ["remote"])
def test_stop_leaves_no_process_on_the_worker(covey, processes):
    run = covey.start(crew("shell"), "--yolo")
    task = run.root.spawn("worker", "job")
    task.send(shell(processes.command(ignores_sigterm=True)))
    processes.await_start()
    run.root.stop(task)
    assert processes.survivors() == []


@pytest.mark.parametrize("runner", ["remote"])
def test_a_long_task_and_a_5_mb_result_arrive_whole(covey, model):
    question = "".join(f"{number} 줄\n" for number in range(150_000))
    answer = "".join(f'{number:09} "é"\n' for number in range(340_000))
    assert (len(question.encode()) > 2**20, len(answer.encode()) > 5 * 10**6) == (True, True)
    (covey.directory / "lines").write_text("only\n")
    model.play(lambda exchange: exchange.reply(answer) or True)
    team = {**crew(), "models": {"main": {"provider_opts": {"context_size": 10**8}}}}
    run = covey.start(
        team, "--agent", "worker", "--each", "lines", messages=["-"], stdin=question.encode()
    ).finish()

    assert question.strip() in model.requests()[0].texts("user")[0]
    assert [event["output"] for event in run.events() if "output" in event] == [answer]


def test_a_worker_takes_only_its_agents_and_no_more_than_its_slots(covey):
    run = start(covey, crew())
    covey.start_worker("team.yaml", "--name", "small", "-a", "worker", "--max-parallel", "1")
    lead = run.root.spawn("lead", "organise")
    first, second = run.root.spawn_all("worker", ["first", "second"])
    first.arrive()
    assert "no worker runs the agent 'lead'" in run.event("task_paused", task_id=lead.id)["reason"]
    assert "Activity: no worker runs the agent 'lead'" in run.root.list()
    assert [event["task_id"] for event in run.events("task_attempt")] == [first.id]

    covey.start_worker("team.yaml", "--name", "late")
    for task in (lead, second):
        assert run.event("task_attempt", task_id=task.id)["worker"] == "late"
        assert run.root.collect(task, "Done.")["status"] == "completed"


def test_sigterm_drains_a_worker(covey):
    run = start(covey, crew())
    leaving = covey.start_worker("team.yaml", "--name", "leaving")
    begun = run.root.spawn("worker", "begun")
    begun.arrive()
    leaving.process.terminate()
    leaving.await_stderr("takes no more tasks")
    later = run.root.spawn("worker", "later")

    assert "notes" not in run.root.collect(begun, "Finished.")["receipt"]
    leaving.finish()
    covey.start_worker("team.yaml", "--name", "next")
    assert run.event("task_attempt", task_id=later.id)["worker"] == "next"


def test_a_task_goes_on_where_it_ran_and_so_does_one_that_it_is_blocked_on(covey):
    run = start(covey, crew())
    for name in ("one", "two", "three"):
        covey.start_worker("team.yaml", "--name", name)
    lead = run.root.spawn("lead", "organise")
    run.root.collect(lead, "First.")
    run.root.call("message_background_agent", task_id=lead.id, message="Go on.")
    lead.transfer("worker", "in line").say("Done.")
    run.root.collect(lead, "Second.")

    attempts = run.events("task_attempt", state="began")
    assert [event["worker"] for event in attempts] == [attempts[0]["worker"]] * 3


@pytest.mark.needs_downloads
def test_a_harness_goes_on_in_its_session_or_is_retold_it_elsewhere(covey, model, far):
    cli = ClaudeCode()
    install(covey, model, cli)
    run = start(covey, harness_team(cli), "--yolo", "--deny", "shell:cmd=touch no")
    first = covey.start_worker("team.yaml", "--working-dir", str(far))
    coder = run.root.spawn("coder", JOB)
    coder.do(cli.shell("touch no"))
    coder.do(cli.shell("touch yes"))
    assert len(run.root.collect(coder, "First answer.")["receipt"]["denied"]) == 1
    assert [path.name for path in far.iterdir()] == ["yes"]

    run.root.do(call("message_background_agent", task_id=coder.id, message="More."))
    assert "First answer." in coder.request.texts("assistant")
    run.root.collect(coder, "Second answer.")

    first.abort()
    covey.start_worker("team.yaml")
    run.root.do(call("message_background_agent", task_id=coder.id, message="Still more."))
    told = "".join(coder.request.texts("user"))
    assert [told.count(text) for text in (JOB, "Second answer.", "Still more.")] == [1, 1, 1]
    assert run.root.collect(coder, "Third answer.")["output"] == "Third answer."


@pytest.mark.parametrize("runner", ["remote"])
@pytest.mark.needs_downloads
def test_a_harness_leads_from_a_worker(covey, model):
    cli = ClaudeCode()
    install(covey, model, cli)
    team = harness_team(cli, sub_agents=["worker"])
    team["agents"]["worker"] = agent()
    run = covey.start(team)
    coder = run.root.spawn("coder", JOB)
    start_task = cli.task_tool_prefix + "run_background_agent"
    coder.do_all([call(start_task, agent="worker", task=task) for task in ("early", "late")])
    run.actor("early").say("Early answer.")
    wait = call(cli.task_tool_prefix + "wait_background_agents", task_ids=[run.actor("early").id])
    assert "Early answer." in coder.do(wait)

    coder.say("I will wait for the other.")
    run.event("task_attempt", task_id=coder.id, state="ended")
    run.actor("late").say("Late answer.")
    told = str(coder.request.body)
    assert (told.count("Early answer."), told.count("Late answer.")) == (1, 1)
    assert run.root.collect(coder, "Both.")["output"] == "Both."


def test_the_terminal_ui_names_the_worker_and_approves_its_calls(covey, terminal, far):
    team = crew("shell")
    covey.start_worker(covey.save(team), "--name", "build-7", "--working-dir", str(far))
    terminal.start(team, "--background-approvals", "ask", *covey.queue_flags, *LONG_LEASE)
    task = terminal.root.spawn("worker", "job")
    task.arrive()
    terminal.see("@build-7")

    task.send(shell("touch approved"))
    terminal.see("touch approved", "[Aa]lways")
    terminal.press("y")
    task.results()
    assert (far / "approved").exists()

    terminal.root.send(call("wait_background_agents"))
    task.say("Done.")
    terminal.root.say("All done.")
    terminal.see("All done.")
    terminal.send("/new")
    terminal.see("Enter send", without="All done.")
    terminal.send("Second session")
    terminal.actor("Second session").spawn("worker", "another job").arrive()
    terminal.see("another job @build-7")


@pytest.mark.parametrize("key", ["3", "4"], ids=["always", "everything"])
def test_an_approval_for_good_reaches_the_worker(covey, terminal, far, key):
    team = crew("shell")
    covey.start_worker(covey.save(team), "--working-dir", str(far))
    terminal.start(team, "--background-approvals", "ask", *covey.queue_flags, *LONG_LEASE)
    task = terminal.root.spawn("worker", "job")
    task.send(shell("touch approved"))
    terminal.see("touch approved", "[Aa]lways")
    terminal.press(key)
    task.results()

    (far / "approved").unlink()
    task.do(shell("touch approved"))
    assert (far / "approved").exists()
