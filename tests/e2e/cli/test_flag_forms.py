"""Docker Agent's ways to write a flag."""

import pytest
from support.messages import write
from support.teams import crew, solo


@pytest.mark.parametrize(
    ("flags", "is_written"),
    [
        (["--yolo=false"], False),
        (["--yolo", "--yolo=0"], False),
        (["--yolo=True"], True),
        (["--log-file", "--yolo"], False),
        (["--yolo=false", "--log-file", "--yolo"], False),
        (["--log-file", "--", "--yolo=false"], False),
    ],
)
def test_a_switch_takes_a_value(covey, project, flags, is_written):
    run = covey.start(solo("filesystem"), *flags)
    run.root.do(write("made"))
    run.conclude()
    assert (project / "made").exists() == is_written


def test_a_switch_refuses_any_other_value(covey):
    assert "true or false" in covey.start(solo(), "--yolo=no").finish(1).stderr


def test_one_model_flag_may_name_several_agents(covey):
    run = covey.start(crew(), "--model", "root=openai/one, worker=openai/two,openai/two")
    assert run.root.request.body["model"] == "one"
    worker = run.root.spawn("worker", "job")
    assert worker.request.body["model"] == "two"
    run.root.collect(worker, "Done.")
    run.conclude()


def test_env_files_may_be_a_list_and_are_kept_for_a_resume(covey, project):
    for name, text in {"a": "A=1", "b": "B=2", "c,d": "C=3"}.items():
        (project / name).write_text(text)
    flags = ["--env-from-file", "a,b", "--env-from-file", "c,d"]
    covey.start(solo(instruction="${env.A}${env.B}${env.C}"), *flags).conclude()
    run = covey.resume("More")
    assert run.root.request.system == "123"
    run.conclude()


def test_a_prompt_file_is_looked_for_above_and_may_be_absent(covey, project):
    (project.parent / "above.md").write_text("From above.")
    run = covey.start(solo(), "--prompt-file", "above.md", "--prompt-file", "nowhere.md")
    assert "From above." in run.root.request.system
    assert "warning: there is no file 'nowhere.md'" in run.conclude().stderr
