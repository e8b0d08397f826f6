"""Each tool of the filesystem toolset."""

import ctypes
import json
import os
import re
import struct

import pytest
from support.keys import KEYS
from support.messages import call, write
from support.run import PROMPT
from support.teams import crew, solo

FILES = {
    "notes.txt": "one\ntwo\nthree\nfour\n",
    "src/main.c": "int main(void) { /* two */ }\n",
    "src/deep/한글.md": "둘 two\n",
    "build/out.txt": "two\n",
    ".gitignore": "build/\n",
    ".git/config": "two\n",
}


@pytest.fixture
def root(covey, project):
    for name, content in FILES.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(content, encoding="utf-8")
    return covey.start(solo("filesystem"), "--yolo").root


def edit(path, *pairs):
    return call(
        "edit_file", path=path, edits=[{"oldText": old, "newText": new} for old, new in pairs]
    )


def files_matching(root, query, **options):
    result = root.call("search_files_content", path=".", query=query, **options)
    return sorted(re.findall(r"^(.+?):\d+:\d+: ", result, re.MULTILINE))


def test_read_file_gives_a_whole_file_or_some_lines(root):
    assert root.call("read_file", path="notes.txt") == FILES["notes.txt"]
    assert root.call("read_file", path="notes.txt", line=2, limit=2) == "two\nthree\n"
    assert root.call("read_file", path="src/deep/한글.md") == "둘 two\n"


def read_pages(root, path):
    note = re.compile(r"(?:\[.*line=(\d+)|\n\[.*line=(\d+) and column=(\d+))\.\]\Z")
    pages = [root.call("read_file", path=path)]
    while more := note.search(pages[-1]):
        pages[-1] = pages[-1][: more.start()]
        place = {"line": int(more[1] or more[2]), "column": int(more[3] or 1)}
        pages.append(root.call("read_file", path=path, **place))
    return pages


@pytest.mark.parametrize(
    ("saved", "shown"),
    [(b"line", "line"), (b"caf\xe9", "caf\ufffd"), (KEYS["openai"].encode(), "[redacted]")],
    ids=["plain", "grows when repaired", "shrinks when masked"],
)
def test_a_long_file_comes_in_pages_that_lose_nothing(root, project, saved, shown):
    numbers = range(15_000)
    (project / "long.txt").write_bytes(b"".join(b"%s %d\n" % (saved, each) for each in numbers))
    pages = read_pages(root, "long.txt")

    assert "".join(pages).split("\n") == [*(f"{shown} {each}" for each in numbers), ""]
    assert max(len(page.encode()) for page in pages) <= 50 * 1024


def test_a_long_line_comes_in_pages_that_split_no_key_or_character(root, project):
    for shift in range(8):
        (project / "line.txt").write_text("-" * shift + f"{KEYS['openai']}한글" * 3000 + "\nnext")
        pages = read_pages(root, "line.txt")
        assert len(pages) > 1
        assert "".join(pages) == "-" * shift + "[redacted]한글" * 3000 + "\nnext"
    assert "ends before column 9" in root.call("read_file", path="line.txt", line=2, column=9)


def test_what_cannot_be_read_is_explained(root, project):
    os.mkfifo(project / "pipe")
    (project / "image").write_bytes(b"\x89PNG\0\0")
    (project / "loop").symlink_to("loop")
    complaints = {
        "missing": "No such file",
        "src": "directory",
        "pipe": "not a regular file",
        "image": "binary",
        "loop": "link",
    }
    for path, complaint in complaints.items():
        result = root.call("read_file", path=path)
        assert path in result
        assert complaint in result


def test_a_file_in_a_legacy_encoding_is_read_as_far_as_it_can_be(root, project):
    (project / "old.txt").write_bytes("café au lait".encode("latin-1"))
    assert root.call("read_file", path="old.txt") == "caf\ufffd au lait"


def test_read_multiple_files_goes_on_after_a_missing_one(root):
    paths = ["missing", "notes.txt"]
    assert FILES["notes.txt"] in root.call("read_multiple_files", paths=paths)
    missing, notes = json.loads(root.call("read_multiple_files", paths=paths, json=True))
    assert "No such file" in missing["content"]
    assert notes == {"path": "notes.txt", "content": FILES["notes.txt"]}


def test_long_files_are_cut_so_that_their_json_stays_whole(root, project):
    line = '\t"한"\n'
    (project / "long.txt").write_text(line * 20_000)
    files = json.loads(root.call("read_multiple_files", paths=["long.txt"] * 3, json=True))
    assert len(files) == 3
    for each in files:
        text, next_line = re.fullmatch(r"(?s)(.+)\[.*line=(\d+)\.\]", each["content"]).groups()
        assert text == line * (int(next_line) - 1)


def test_list_directory_tells_files_from_directories(root):
    lines = root.call("list_directory", path="src").splitlines()
    assert [line.split() for line in lines] == [["DIR", "deep"], ["FILE", "main.c"]]


def test_directory_tree_skips_what_git_ignores_and_survives_a_link_loop(root, project):
    (project / "src/up").symlink_to("..")
    tree = root.call("directory_tree", path=".")
    assert "src/\n  deep/\n    한글.md\n  main.c\n" in tree
    assert tree.count("notes.txt") == 1
    assert "out.txt" not in tree
    assert "config" not in tree


def test_ignore_vcs_can_be_turned_off(covey, project):
    (project / ".gitignore").write_text("team.yaml\n")
    run = covey.start(solo({"type": "filesystem", "ignore_vcs": False}))
    assert "team.yaml" in run.root.call("directory_tree", path=".")


def test_a_gitignore_may_have_a_byte_order_mark_and_crlf(root, project):
    (project / ".gitignore").write_bytes("\ufeffbuild/\r\nsrc/\r\n".encode())
    assert files_matching(root, "two") == ["notes.txt"]


def test_search_finds_text_or_a_pattern_and_honours_exclusions(root):
    assert files_matching(root, "two") == ["notes.txt", "src/deep/한글.md", "src/main.c"]
    assert files_matching(root, "two", excludePatterns=["*.md", "notes.txt"]) == ["src/main.c"]
    assert files_matching(root, "^t.o$") == []
    assert files_matching(root, "^t.o$", is_regex=True) == ["notes.txt"]
    assert "notes.txt:3:2: three" in root.call("search_files_content", path=".", query="hree")
    assert "regular expression" in root.call(
        "search_files_content", path=".", query="(", is_regex=True
    )


def test_search_sees_past_a_byte_order_mark(root, project):
    (project / "marked.txt").write_text("\ufeffusing System;\r\n", newline="")
    found = root.call("search_files_content", path=".", query="^using.*;$", is_regex=True)
    assert found == "marked.txt:1:1: using System;\n[Skipped 1 path that git ignores: build]\n"


def test_search_says_what_it_skipped(root, project):
    (project.parent / "elsewhere").mkdir()
    (project.parent / "elsewhere/file").write_text("needle")
    (project / "vendor").symlink_to("../elsewhere")
    (project / "build/file").write_text("needle")
    for number in range(7):
        (project / f"{number}.o").write_bytes(b"needle\0")
    assert root.call("search_files_content", path=".", query="needle").splitlines() == [
        "No results found",
        "[Skipped 1 path that git ignores: build]",
        "[Skipped 1 link that you can search by name: vendor]",
        "[Skipped 7 files of binary data: 0.o, 1.o, 2.o, 3.o, 4.o, …]",
    ]
    for path in ("vendor", "build"):
        assert "file:1:1: needle" in root.call("search_files_content", path=path, query="needle")


def test_write_file_makes_directories_and_keeps_a_files_mode(root, project):
    (project / "notes.txt").chmod(0o751)
    root.do_all([write("new/place/글.txt", "새 글\r\n"), write("notes.txt", "replaced")])

    assert (project / "new/place/글.txt").read_bytes() == "새 글\r\n".encode()
    assert (project / "notes.txt").read_text() == "replaced"
    assert (project / "notes.txt").stat().st_mode & 0o777 == 0o751


def watch(folder):
    """Returns a function that lists what has happened in `folder` since, by inotify."""
    kinds = {0x2: "modify", 0x40: "move from", 0x80: "move to", 0x100: "create"}
    libc = ctypes.CDLL(None)
    descriptor = libc.inotify_init1(os.O_NONBLOCK)
    excludes_unlinked = 0x4000000
    assert libc.inotify_add_watch(descriptor, bytes(folder), sum(kinds) | excludes_unlinked) >= 0

    def events():
        with open(descriptor, "rb") as stream:
            while header := stream.read(16):
                _, kind, _, length = struct.unpack("iIII", header)
                yield kinds[kind], stream.read(length).rstrip(b"\0").decode()

    return events


def test_a_file_has_no_name_until_it_is_whole_so_a_crash_leaves_no_part(root, project):
    events = watch(project / "src")
    root.do_all([write("src/new.c"), write("src/main.c")])

    # The kernel calls a file without a name "#" and its number.
    created, interim, *renaming = [event for event in events() if not event[1].startswith("#")]
    assert created == ("create", "new.c")
    assert renaming == [("move from", interim[1]), ("move to", "main.c")]
    assert (project / "src/main.c").read_text() == "written"


def test_edit_file_applies_all_its_edits_or_none(root, project):
    assert "not found" in root.do(edit("notes.txt", ("one", "1"), ("five", "5")))
    assert "more than once" in root.do(edit("notes.txt", ("o", "0")))
    assert (project / "notes.txt").read_text() == FILES["notes.txt"]

    root.do(edit("notes.txt", ("one", "1"), ("1\ntwo", "1, 2")))
    assert (project / "notes.txt").read_text() == "1, 2\nthree\nfour\n"


def test_edit_file_keeps_line_endings_and_bytes_that_it_cannot_decode(root, project):
    (project / "windows.txt").write_bytes(b"caf\xe9\r\none\r\ntwo\r\n")
    root.do(edit("windows.txt", ("one\ntwo", "1\n2")))
    assert (project / "windows.txt").read_bytes() == b"caf\xe9\r\n1\r\n2\r\n"


def test_tasks_that_edit_one_file_at_once_lose_no_edit(covey, project):
    names = [f"<{number}>" for number in range(20)]
    (project / "shared.txt").write_text("".join(names))
    workers = covey.start(crew("filesystem"), "--yolo").root.spawn_all("worker", names)
    for worker in workers:
        worker.send(edit("shared.txt", (worker.subject, "x")))
    for worker in workers:
        worker.results()
    assert (project / "shared.txt").read_text() == "x" * 20


def test_directories_are_created_and_only_empty_ones_removed(root, project):
    root.call("create_directory", paths=["a/b", "c"])
    assert (project / "c").is_dir()
    root.call("remove_directory", paths=["a/b", "c"])
    assert "not empty" in root.call("remove_directory", paths=["src"])

    assert list((project / "a").iterdir()) == []
    assert not (project / "c").exists()
    assert (project / "src/main.c").exists()


def test_removing_a_link_spares_the_directory_behind_it(root, project):
    (project / "empty").mkdir()
    (project / "link").symlink_to("empty")
    assert "it is a link" in root.call("remove_directory", paths=["link"])
    assert (project / "empty").is_dir()


def test_an_expression_too_costly_to_match_is_an_error_and_not_a_miss(root, project):
    (project / "long.txt").write_text("word " * 40 + "a" * 60 + "!\n")
    result = root.call("search_files_content", path="long.txt", query=r"^(\w+\s?)+$", is_regex=True)
    assert "simplify the query" in result


def start_bound_by_modes(covey, team):
    """Root reads anything, so it gives up the capabilities for that."""
    if os.geteuid() != 0:
        return covey.start(team)
    dropped = "-dac_override,-dac_read_search"
    limits = [f"--bounding-set={dropped}", f"--inh-caps={dropped}"]
    arguments = ["run", "--exec", "--json", covey.save(team), PROMPT]
    return covey.launch(*limits, covey.binary, *arguments, program="setpriv")


@pytest.mark.parametrize(
    ("mode", "cause"),
    [(0o000, "cannot list top/locked"), (0o400, "cannot examine top/locked/file")],
    ids=["not listed", "not entered"],
)
def test_a_walk_says_what_it_could_not_read(covey, project, mode, cause):
    for name in ("denied", "locked"):
        (project / "top" / name).mkdir(parents=True)
        (project / "top" / name / "file").write_text("needle\n")
        (project / "top" / name).chmod(mode)
    team = solo({"type": "filesystem", "deny_list": ["top/denied"]})
    root = start_bound_by_modes(covey, team).root

    denied = "[Skipped 1 path that you may not read.]\n"
    note = f"{denied}[Skipped 1 unreadable path. The first: {cause}: Permission denied]\n"
    search = {"path": "top", "query": "needle"}
    assert root.call("search_files_content", **search) == f"No results found\n{note}"
    assert root.call("directory_tree", path="top") == f"locked/\n{note}"
    assert root.call("list_directory", path="top") == f"DIR  locked\n{denied}"
    excluding = root.call("search_files_content", **search, excludePatterns=["locked"])
    assert excluding == f"No results found\n{denied}"
