"""The other files that people write work however they were saved, and wherever they lie.

Team files have test_yaml.py.
"""

import json

import pytest
from support.checkout import Checkout
from support.keys import OTHER_KEY
from support.messages import call, shell, write
from support.teams import agent, crew, solo


def from_windows(text, encoding):
    return ("\ufeff" + text.replace("\n", "\r\n")).encode(encoding)


SAVED_AS = {
    "clean": str.encode,
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "BOM and CRLF": lambda text: from_windows(text, "utf-8"),
    "UTF-16 LE": lambda text: from_windows(text, "utf-16-le"),
    "UTF-16 BE": lambda text: from_windows(text, "utf-16-be"),
}
every_form = pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)

VARIABLES = f"""\
OPENAI_API_KEY={OTHER_KEY}
# a comment

export EXPORTED=True
SPACED = 한글 두 낱말  # and a comment
EMPTY=
SINGLE='$HOME # \\n'
DOUBLE="a \\"b\\"\\nc"
LINES="one
two"
URL=http://host/?a=b#c
"""
VALUES = {
    "EXPORTED": "True",
    "SPACED": "한글 두 낱말",
    "EMPTY": "",
    "SINGLE": "$HOME # \\n",
    "DOUBLE": 'a "b"\nc',
    "LINES": "one\ntwo",
    "URL": "http://host/?a=b#c",
}


@every_form
def test_an_env_file(covey, project, save):
    del covey.environment["OPENAI_API_KEY"]
    (project / ".env").write_bytes(save(VARIABLES))
    run = covey.start(solo("shell"), "--yolo", "--env-from-file", ".env")
    assert run.root.request.headers["authorization"] == f"Bearer {OTHER_KEY}"

    run.root.do(shell(f"printenv --null {' '.join(VALUES)} > values"))
    assert (project / "values").read_bytes().decode().split("\0")[:-1] == list(VALUES.values())
    run.conclude()


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (f"A=1\n{OTHER_KEY}\n".encode(), ".env:2:1: error: expected NAME=value"),
        (f'A=1\nB="{OTHER_KEY}\n'.encode(), ".env:2:1: error: expected NAME=value, with any quote"),
        (f"A={OTHER_KEY}\nB=한글".encode("cp949"), ".env:2:1: error: this line is in a legacy"),
        (f"A={OTHER_KEY}".encode("utf-16-le"), "save the file as UTF-8"),
    ],
    ids=["no name", "open quote", "CP949", "UTF-16 without BOM"],
)
def test_a_bad_env_file_is_explained_without_showing_it(covey, project, content, complaint):
    (project / ".env").write_bytes(content)
    assert complaint in covey.start_plain(solo(), "--env-from-file", ".env").finish(1).stderr


@every_form
def test_instructions_lists_attachments_and_ignore_files(covey, project, save):
    files = {
        "rules.md": "짧게.\nBe brief.\n",
        "AGENTS.md": "안내\nTwo lines.\n",
        "attached.txt": "첨부\nTwo lines.\n",
        "list.txt": "첫째 줄\n",
        ".agentsignore": "비밀.txt\n",
        "비밀.txt": "hidden",
    }
    for name, text in files.items():
        (project / name).write_bytes(save(text))
    team = solo("filesystem", instruction_file="rules.md", add_prompt_files=["AGENTS.md"])
    run = covey.start(team, "--each", "list.txt", "--attach", "attached.txt", messages=["{}"])
    task = run.actor("첫째 줄")

    assert task.request.system.startswith("짧게.\nBe brief.\n")
    assert "안내\nTwo lines." in task.request.system
    assert "\n첨부\nTwo lines.\n<" in task.request.texts("user")[0]
    assert ".agentsignore" in task.call("read_file", path="비밀.txt")
    task.say("done")
    run.finish(3)


def test_a_session_lives_in_folders_with_spaces_and_korean(covey, tmp_path):
    folder = tmp_path.resolve() / "내 문서 (2) [new]"
    covey.directory = folder / "새 프로젝트"
    covey.home = folder / "홈 폴더"
    covey.environment["HOME"] = str(covey.home)
    covey.directory.mkdir(parents=True)
    covey.home.mkdir()
    Checkout(covey).commit({"지시 사항.md": "Be brief.\n"})
    team = crew("filesystem", "shell", "memory", worktree=True, instruction_file="지시 사항.md")
    rules = ["write_file:path=./결과 폴더/", "shell", "add_memory", "merge_background_agent"]
    run = covey.start(team, *(f"--allow={rule}" for rule in rules))

    worker = run.root.spawn("worker", "job")
    assert worker.request.system.startswith("Be brief.")
    assert "홈 폴더" in worker.do(shell("pwd"))
    worker.do_all([write("결과 폴더/보고 서.txt", "끝"), call("add_memory", memory="기억")])
    assert "job" in covey.command("tasks").stdout
    assert run.root.collect(worker, "done")["receipt"]["files_changed"] == ["결과 폴더/보고 서.txt"]
    run.root.call("merge_background_agent", task_id=worker.id)
    run.kill()

    resumed = covey.resume()
    assert "기억" in resumed.root.call("get_memories")
    resumed.conclude()
    assert (covey.directory / "결과 폴더/보고 서.txt").read_text() == "끝"
    assert json.loads(covey.command("sessions", "--json").stdout)["directory"] == str(
        covey.directory
    )


def test_a_deny_rule_follows_a_link_in_a_folder_whose_name_looks_like_a_pattern(covey):
    covey.directory /= "photos [old]: *"
    (covey.directory / "vault").mkdir(parents=True)
    (covey.directory / "door").symlink_to("vault")
    team = {"agents": {"root": agent("filesystem")}}
    run = covey.start(team, "--yolo", "--deny", "write_file:path=./door/")
    run.root.do(write("vault/file"))
    assert list((covey.directory / "vault").iterdir()) == []
    run.conclude()
