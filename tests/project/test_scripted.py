"""The scripted provider."""

import json

import pytest

TEAM = """
agents:
  lead:
    model: scripted/script.yaml
    sub_agents: [worker]
    toolsets: [{type: background_agents}]
  worker:
    model: scripted/script.yaml
"""

WORKER = """
worker:
  - {when: slow, steps: [{say: never, takes: 10h}]}
  - {when: bad, steps: [{say: half, fail: out of ideas}]}
  - steps: [say: "did {{message}}"]
"""


@pytest.fixture
def play(offline, tmp_path):
    def run(lead, *flags):
        (tmp_path / "teams").mkdir()
        (tmp_path / "teams/team.yaml").write_text(TEAM)
        (tmp_path / "teams/script.yaml").write_text(f"lead: [steps: {json.dumps(lead)}]{WORKER}")
        return offline("run", "--exec", "--last", *flags, "teams/team.yaml", "Go")

    return run


def start(*tasks):
    return {"call": [{"run_background_agent": {"agent": "worker", "task": task}} for task in tasks]}


def test_scenes_are_chosen_by_the_task_and_can_fail(play):
    wait = {"call": [{"wait_background_agents": None}]}
    say = {"say": "{{results.0.tasks.output}}; {{results.0.tasks.1.error}}"}
    result = play([start("good", "bad"), wait, say])
    assert result.stdout == "did good\nhalf; out of ideas\n"


def test_a_task_can_be_stopped_by_its_id(play):
    stop = {"call": [{"stop_background_agent": {"task_id": "{{task_ids.0}}"}}]}
    result = play([start("slow"), stop, {"say": "{{results}}"}])
    assert result.stdout.endswith(" stopped.\n")
    assert "1 task (1 stopped)" in result.stderr


def test_the_last_step_answers_every_notice(play):
    result = play([start("a", "b"), {"say": "{{notices.tasks.output}}"}], "--max-parallel", "1")
    assert result.stdout == "did a\ndid b\n"


def test_a_placeholder_that_leads_nowhere_is_named(play):
    result = play([{"say": "{{results.3}}"}])
    assert result.returncode == 1
    assert "{{results.3}}" in result.stderr


def test_running_out_of_steps_is_named(play):
    result = play([{"call": [{"list_background_agents": {}}]}])
    assert result.returncode == 1
    assert "no step 2 for agent 'lead'" in result.stderr


def test_a_mistake_in_a_script_has_its_place(play):
    result = play([{"sya": "hello"}])
    assert result.returncode == 1
    assert "teams/script.yaml:1:17: error: unknown key 'sya'; did you mean 'say'?" in result.stderr
