"""A write never destroys what the model could not see."""

import json
import os
import re
import struct

import pytest
from support.credentials import JWT, OTHER_TOKEN, PRIVATE_KEY, TOKEN
from support.keys import KEYS
from support.messages import call, shell, write
from support.teams import solo


@pytest.fixture
def root(covey):
    return covey.start(solo("filesystem", "shell"), "--yolo").root


@pytest.fixture
def file(project):
    return project / "file"


def edit(old, new):
    return call("edit_file", path="file", edits=[{"oldText": old, "newText": new}])


HIDDEN = {
    "token": (TOKEN.encode(), "a secret"),
    "model key": (KEYS["openai"].encode(), "a secret"),
    "private key": (PRIVATE_KEY.encode(), "a secret"),
    "Latin-1": (b"caf\xe9", "not UTF-8"),
}


@pytest.mark.parametrize(("hidden", "cause"), HIDDEN.values(), ids=HIDDEN)
def test_hidden_bytes_survive_a_rewrite_and_an_edit(root, file, hidden, cause):
    saved = b"host: a\nvalue: " + hidden + b"\nport: 8080\n"
    file.write_bytes(saved)
    shown = root.call("read_file", path="file")

    for content in (shown.replace("8080", "9090"), "value: ***\nport: 9090\n"):
        refusal = root.do(write("file", content))
        assert refusal.startswith("Not written: line 2 of file")
        assert cause in refusal
    assert cause in root.do(edit(shown, shown.replace("8080", "9090").replace("host", "name")))
    assert file.read_bytes() == saved

    assert root.do(edit(shown, shown.replace("8080", "9090"))) == "File edited successfully: file"
    root.do(edit(shown.split("port")[0], shown.split("port")[0].replace("value", "v")))
    assert file.read_bytes() == b"host: a\nv: " + hidden + b"\nport: 9090\n"


def test_two_secrets_are_never_swapped_and_one_can_be_removed(root, file):
    file.write_text(f"a: {TOKEN}\nb: {OTHER_TOKEN}\n")
    swap = edit("a: [REDACTED]\nb: [REDACTED]", "b: [REDACTED]\na: [REDACTED]")
    assert "cannot be moved" in root.do(swap)
    assert "more than once" in root.do(edit("[REDACTED]", "x"))
    assert "removed a secret" in root.do(edit("a: [REDACTED]", "a: $TOKEN"))
    assert file.read_text() == f"a: $TOKEN\nb: {OTHER_TOKEN}\n"


def test_a_model_can_rewrite_a_credential_that_it_made_up(root, file):
    root.do(write("file", f"jwt = {JWT}\n"))
    root.do(write("file", f"token = {JWT}\n"))
    root.do(edit(f"token = {JWT}", f"valid = {JWT}"))
    assert file.read_text() == f"valid = {JWT}\n"


def test_a_command_cannot_put_a_mask_in_the_place_of_a_secret(root, project, file):
    rewrite = shell("echo 'token: [REDACTED]' > file")
    assert root.do(rewrite) == "<no output>"  # nothing has been masked, so it is plain text

    file.write_text(f"token: {TOKEN}\n")
    shown = root.do(shell("cat file"))
    assert root.do(rewrite).startswith("Not run: [REDACTED] stands for a secret")
    assert file.read_text() == f"token: {TOKEN}\n"
    assert "is not in this file" in root.do(write("copy", shown))
    assert (project / "copy").read_text() == "token: [REDACTED]\n"


def test_a_file_that_is_not_utf8_says_so_and_gets_no_second_encoding(root, file):
    file.write_bytes(b"# caf\xe9\nx = 1\n")
    assert "not UTF-8" in root.do(edit("# café", "# bar"))
    assert "mix two encodings" in root.do(edit("x = 1", "x = 'né'"))
    assert file.read_bytes() == b"# caf\xe9\nx = 1\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_and_crlf_are_kept(root, file, encoding):
    file.write_bytes("\ufeffone\r\ntwö\r\n".encode(encoding))
    assert root.call("read_file", path="file") == "one\r\ntwö\r\n"
    assert root.call("search_files_content", path="file", query="twö") == "file:2:1: twö\n"

    result = root.do(write("file", "one\ntwö\r\nthree\n"))
    assert "CRLF" in result
    assert "byte order mark" in result
    root.do(edit("one\ntwö", "ein\nzwei"))
    assert file.read_bytes() == "\ufeffein\r\nzwei\r\nthree\r\n".encode(encoding)


def test_each_line_of_a_file_with_mixed_endings_keeps_its_own(root, file):
    file.write_bytes(b"a\nb\r\nb\nc\r\nd\r\n")
    root.do(write("file", "a\nb\nnew\nb\nc\nd\nend"))
    root.do(edit("c\nd", "c\ne\nd"))
    assert file.read_bytes() == b"a\nb\r\nnew\r\nb\nc\r\ne\r\nd\r\nend"


def test_a_binary_file_is_not_replaced(root, file):
    file.write_bytes(b"SQLite format 3\0")
    assert "is binary" in root.do(write("file"))
    assert file.read_bytes() == b"SQLite format 3\0"


def test_a_file_that_was_read_in_part_is_not_replaced(root, file):
    saved = "".join(f"line {number}\n" for number in range(7000))
    file.write_text(saved)
    assert "left out" in root.do(write("file", root.do(shell("cat file"))))

    page, note = root.call("read_file", path="file").rsplit("[", 1)
    assert "left out" in root.do(write("file", f"{page}[{note}"))
    root.do(edit("line 0\n", "the first line\n"))
    root.call("read_file", path="file", line=6990)
    assert "only part" in root.do(write("file", page))
    assert file.read_text() == saved.replace("line 0\n", "the first line\n")

    root.call("read_file", path="file", line=page.count("\n") + 1)
    assert "successfully" in root.do(write("file", "short"))


def test_a_file_that_was_read_in_part_can_be_emptied_on_purpose(root, file):
    file.write_text("one\ntwo\n")
    root.call("read_file", path="file", limit=1)
    root.do_all([write("file", ""), write("file", "new")])
    assert file.read_text() == "new"


CHANGES = {"write": write("file", "2\n"), "edit": edit("one", "2")}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_second_hard_link_sees_the_change(root, project, file, change):
    file.write_text("one\n")
    os.link(file, project / "twin")
    root.do(change)
    assert (project / "twin").read_text() == "2\n"
    assert not list(project.glob(".covey-*"))
    assert file.samefile(project / "twin")


def test_attributes_and_the_access_control_list_are_kept(root, file):
    owner, user, group, mask, other = 0x01, 0x02, 0x04, 0x10, 0x20
    entries = [(owner, 7, -1), (user, 6, 4321), (group, 5, -1), (mask, 7, -1), (other, 0, -1)]
    access = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    attributes = {"user.origin": b"here", "system.posix_acl_access": access}
    file.write_text("one\n")
    for name, value in attributes.items():
        os.setxattr(file, name, value)
    file.chmod(0o2770)

    root.do(edit("one", "two"))
    assert file.read_text() == "two\n"
    assert {name: os.getxattr(file, name) for name in attributes} == attributes
    assert file.stat().st_mode & 0o7777 == 0o2770


def test_removing_one_secret_never_gives_its_place_to_another(root, file):
    saved = f"a={TOKEN}\nb={OTHER_TOKEN}\n"
    file.write_text(saved)
    assert "not clear" in root.do(edit("a=[REDACTED]\nb=[REDACTED]", "# Main\na=[REDACTED]"))
    assert file.read_text() == saved


def test_a_failed_read_shows_nothing_of_a_change(root, file):
    file.write_text("one\n")
    root.call("read_file", path="file")
    file.write_text("one\nthe user's\n")
    assert "ends before" in root.call("read_file", path="file", line=9)
    assert "Not written" in root.do(write("file", "1\n"))
    assert file.read_text() == "one\nthe user's\n"


def test_a_file_that_a_command_showed_in_part_is_not_replaced(root, file):
    saved = "".join(f"line {number}\n" for number in range(7000))
    file.write_text(saved)
    start, _, end = re.split(r"(\[\.\.\. .*\])", root.do(shell("cat file")))
    assert "only part" in root.do(write("file", start + end))
    assert file.read_text() == saved


def test_an_edit_that_would_drop_crlf_says_that_it_did_not(root, file):
    file.write_bytes(b"a\r\nb\r\n")
    assert "keeps its CRLF" in root.do(edit("a\r\nb\r\n", "a\nb\n"))
    assert file.read_bytes() == b"a\r\nb\r\n"


def test_a_search_says_what_it_could_not_find(root, file):
    file.write_bytes(b"caf\xe9\n" * 9000)

    def search(query, **options):
        return root.call("search_files_content", path="file", query=query, **options)

    assert search("caf").endswith("[There is more: ask again with a narrower query.]\n")
    assert "not UTF-8: file" in search("café")
    assert "one line" in search("a\nb")
    assert "matches nothing" in search(r"a\nb", is_regex=True)
    assert search(r"a[^\n]b|\\n", is_regex=True) == "No results found\n"


def test_a_command_cannot_put_a_mask_in_the_place_of_a_byte(root, file):
    file.write_bytes(b"# caf\xe9\n")
    shown = root.do(shell("cat file"))
    assert root.do(shell(f"cat > file <<'END'\n{shown}x = 1\nEND")).startswith("Not run")
    assert file.read_bytes() == b"# caf\xe9\n"


def test_what_a_hook_hid_is_not_written_over(covey, file):
    answer = json.dumps({"hook_specific_output": {"updated_tool_response": "pin: ***\n"}})
    hook = {"type": "command", "command": f"cat <<'END'\n{answer}\nEND"}
    hooks = {"tool_response_transform": [{"matcher": "read_file", "hooks": [hook]}]}
    root = covey.start(solo("filesystem", hooks=hooks), "--yolo").root
    file.write_text("pin: 1234\n")
    assert "only part" in root.do(write("file", root.call("read_file", path="file") + "port: 1\n"))
    assert file.read_text() == "pin: 1234\n"


def test_what_a_limit_cut_is_not_written_over_until_it_is_read(covey, file):
    root = covey.start(solo("filesystem", max_tool_result_tokens=200), "--yolo").root
    file.write_text("a line\n" * 200)
    assert "left out" in root.call("read_file", path="file")
    assert "only part" in root.do(write("file", "short"))
    root.do_all([call("read_file", path="file", line=line, limit=100) for line in (1, 101)])
    assert "successfully" in root.do(write("file", "short"))


@pytest.mark.parametrize("hidden", [hidden for hidden, _ in HIDDEN.values()], ids=HIDDEN)
def test_a_masked_line_is_not_copied_to_another_file(root, project, file, hidden):
    (project / "old").write_bytes(b"host: a\r\nvalue: " + hidden + b"\r\nport: 1")
    file.write_text("settings:\n")
    shown = root.call("read_file", path="old").replace("\r\n", "\n  ")
    for copy in (write("new", shown), edit("settings:\n", f"settings:\n  {shown}")):
        assert "is copied from a file" in root.do(copy)
    assert not (project / "new").exists()
    assert file.read_text() == "settings:\n"
    assert "successfully" in root.do(write("new", "host: a\nMASK = '[REDACTED]'\n"))
