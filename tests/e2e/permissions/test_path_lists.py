"""allow_list and deny_list confine the file tools, even under --yolo."""

import pytest
from support.messages import call, write
from support.teams import crew, solo

CONFIDENTIAL = "for no model's eyes"


@pytest.fixture(autouse=True)
def _files(project):
    for name in ("open/vault", "open-too", "outside"):
        (project / name).mkdir(parents=True)
        (project / name / "hidden.txt").write_text(CONFIDENTIAL)
    (project / "open/plain.txt").write_text("for all eyes")
    (project / "open/to-outside").symlink_to("../outside")
    (project / "open/to-vault.txt").symlink_to("vault/hidden.txt")


@pytest.fixture
def worker(covey):
    toolset = {"type": "filesystem", "allow_list": ["open"], "deny_list": ["open/vault"]}
    return covey.start(crew(toolset), "--yolo").root.spawn("worker", "job")


def test_what_is_inside_can_be_read_and_written(worker, project):
    assert worker.call("read_file", path="open/plain.txt") == "for all eyes"
    worker.do(write("open/new.txt"))
    assert (project / "open/new.txt").exists()


def test_every_way_out_is_refused_and_counts_as_a_denial(worker, project):
    paths = {
        "outside/hidden.txt": "allow_list",
        "open-too/hidden.txt": "allow_list",
        "open/../outside/hidden.txt": "allow_list",
        "open/to-outside/hidden.txt": "allow_list",
        f"{project}/outside/hidden.txt": "allow_list",
        "open/vault/hidden.txt": "deny_list",
        "open/to-vault.txt": "deny_list",
    }
    for path, setting in paths.items():
        results = worker.do_all([call("read_file", path=path), write(path)])
        assert all(setting in result for result in results), path
    worker.say("done")

    assert len(worker.outcome["denied"]) == 2 * len(paths)
    assert {path.read_text() for path in project.rglob("hidden.txt")} == {CONFIDENTIAL}


def test_every_tool_is_confined(worker, project):
    (project / "outside/empty").mkdir()
    edits = [{"oldText": "eyes", "newText": "ears"}]
    results = worker.do_all(
        [
            call("read_multiple_files", paths=["open/plain.txt", "outside/hidden.txt"]),
            call("list_directory", path="outside"),
            call("directory_tree", path="outside"),
            call("search_files_content", path="outside", query="eyes"),
            call("edit_file", path="outside/hidden.txt", edits=edits),
            call("create_directory", paths=["outside/new"]),
            call("remove_directory", paths=["outside/empty"]),
        ]
    )
    assert all("allow_list" in result for result in results)
    assert sorted(path.name for path in (project / "outside").iterdir()) == ["empty", "hidden.txt"]


def test_a_walk_shows_nothing_from_behind_a_list_or_a_link(worker):
    found = worker.call("search_files_content", path="open", query="eyes")
    assert "for all eyes" in found
    assert CONFIDENTIAL not in found
    assert "hidden.txt" not in worker.call("directory_tree", path="open")


def test_a_deny_rule_on_reading_also_binds_the_other_readers(covey):
    run = covey.start(crew("filesystem"), "--deny", "read_file:path=*/hidden.txt")
    found = run.root.call("search_files_content", path=".", query="eyes")
    assert "for all eyes" in found
    assert CONFIDENTIAL not in found
    assert "denied" in run.root.call("read_multiple_files", paths=["open/to-vault.txt"])


def test_the_nearest_agentsignore_hides_and_protects_what_it_lists(covey, project):
    rules = "\ufeff*.key\r\n!public.key\r\nvault/\r\n"
    (project.parent / ".agentsignore").write_text(rules, newline="")
    (project / "vault").mkdir()
    for name in ("private.key", "public.key", "vault/note"):
        (project / name).write_text("content")
    (project / "alias").symlink_to("private.key")
    root = covey.start(solo("filesystem"), "--yolo").root

    for path in ("private.key", "alias", "vault/note", "../.agentsignore"):
        assert "project's .agentsignore" in root.call("read_file", path=path)
    assert "project's .agentsignore" in root.call("write_file", path="new.key", content="")
    assert root.call("read_file", path="public.key") == "content"
    found = root.call("search_files_content", path=".", query="content")
    assert found.splitlines()[:2] == [
        "public.key:1:1: content",
        "[Skipped 3 paths that you may not read.]",
    ]
    assert "private" not in found
