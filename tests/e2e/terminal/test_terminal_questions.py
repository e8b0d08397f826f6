"""What the terminal UI asks the user: approvals, and the forms of user_prompt."""

import json

from support.messages import call, shell, write
from support.teams import crew, solo


def test_a_call_is_allowed_once_or_rejected_with_all_of_it_in_view(terminal, project):
    (project / "poem").write_text("roses are red\nviolets are blue\n")
    terminal.start(solo("shell", "filesystem"))
    terminal.root.send(shell(f"touch made # {'long ' * 40}end"))
    terminal.see(r"Run shell for root\?", r"\$ touch made # long", "long end")
    terminal.press("y")
    terminal.root.results()
    assert (project / "made").exists()

    edit = {"oldText": "roses are red\nviolets are blue", "newText": "roses are red\nso are bricks"}
    terminal.root.send(call("edit_file", path="poem", edits=[edit]))
    terminal.see("path: poem", "  roses are red", "- violets are blue", r"\+ so are bricks")
    terminal.press("n")
    assert terminal.root.results() == ["The user rejected the tool call."]
    assert "violets" in (project / "poem").read_text()

    terminal.root.send(write("long", "".join(f"line {number}\n" for number in range(200))))
    terminal.see(r"\+ line 0", r"↓ \d+ more")
    terminal.press("End")
    terminal.see(r"\+ line 199", without="PgDn")
    terminal.press("4")
    terminal.root.results()
    terminal.see("─ yolo ╮")
    terminal.root.do(shell("touch unasked"))
    assert (project / "unasked").exists()


def test_an_approval_shows_each_carriage_return_but_those_that_end_the_lines_of_a_file(terminal):
    script = {"type": "script", "shell": {"run": {"cmd": "true", "args": {"command": {}}}}}
    terminal.start(solo("shell", "filesystem", script))
    edit = {"oldText": "same\r\nold\r\n", "newText": "same\r\nn\rew\r\n"}
    cases = [
        (shell("echo a\rb\r\necho c\r"), [r"\$ echo a�b� ", r"\$ echo c� "]),
        (shell("true", cwd="a\rb\r\nc"), ["cwd: a�b ", "  c "]),
        (call("run", command="a\r\nb"), ["command: a� "]),
        (write("file", "one\r\nt\rwo\r\nend\r"), [r"\+ one ", r"\+ t�wo ", r"\+ end� "]),
        (call("edit_file", path="file", edits=[edit]), ["  same ", "- old ", r"\+ n�ew "]),
    ]
    for each, lines in cases:
        terminal.root.send(each)
        terminal.see(*lines)
        terminal.press("n")
        assert terminal.root.results() == ["The user rejected the tool call."]


def test_a_grant_reaches_a_running_task_whose_own_prompts_are_denied(terminal, project):
    terminal.start(crew("shell"))
    worker = terminal.root.spawn("worker", "job")
    assert "confirmation but a background task cannot ask" in worker.do(shell("touch early"))
    terminal.root.send(shell("touch first.txt"))
    terminal.see(r"3 Always allow shell:cmd=touch \*", "1 job !1")
    terminal.press("3")
    terminal.root.results()
    worker.do(shell("touch late"))
    assert {path.name for path in project.iterdir()} == {"team.yaml", "first.txt", "late"}
    terminal.send("/permissions")
    terminal.see(r"Allow .*\n.*• shell:cmd=touch")


def test_tasks_ask_in_one_queue_while_the_others_go_on(terminal, project):
    terminal.start(crew("shell"), "--background-approvals", "ask")
    first, second, third = terminal.root.spawn_all("worker", ["first", "second", "third"])
    first.send(shell("touch one"))
    terminal.see(r"Run shell for #1 worker \(first\)\?")
    second.send(shell("touch two"))
    third.say("No need to ask.")
    terminal.see("1 more waiting", "✓ 3 third", r"\? 2 second")

    # The second key is from before the next question was on the screen.
    terminal.type("yy")
    terminal.see(r"Run shell for #2 worker \(second\)\?", r"\$ touch two")
    terminal.press("n")
    assert second.results() == ["The user rejected the tool call."]
    first.results()
    assert {path.name for path in project.iterdir()} == {"team.yaml", "one"}


def test_a_question_does_not_take_the_keys_of_someone_who_is_typing(terminal, project):
    terminal.start(solo("shell"))
    terminal.type("I sa")
    terminal.see("> I sa")
    terminal.root.send(shell("touch made"))
    terminal.see("Run shell for root", "Tab to answer")
    terminal.type("y 4 times")
    terminal.see("> I say 4 times", "Run shell for root")
    terminal.press("Tab", "Escape")
    assert terminal.root.results() == ["The user rejected the tool call."]
    assert not (project / "made").exists()


def test_a_form_asks_for_each_field_and_explains_a_wrong_answer(terminal):
    terminal.start(solo("user_prompt"))
    fields = {
        "colour": {"type": "string", "enum": ["red", "green"]},
        "count": {"type": "integer", "maximum": 10},
        "tags": {"type": "array", "items": {"type": "string"}},
        "note": {"type": "string"},
        "sure": {"type": "boolean"},
    }
    schema = {"type": "object", "properties": fields, "required": ["colour", "count", "sure"]}
    terminal.root.send(call("user_prompt", title="Order", message="What now?", schema=schema))
    terminal.see("root asks: Order", r"colour \(1 of 5\)", "2 green")
    terminal.press("Down", "Enter")
    terminal.see(r"count \(2 of 5\)")
    terminal.send("12")
    terminal.see("The answer does not meet maximum: 10")
    terminal.press("C-u")
    terminal.send("7")
    terminal.send("가, b")
    terminal.press("Enter")
    terminal.see(r"sure \(5 of 5\)", "2 No")
    terminal.press("2")
    content = {"colour": "green", "count": 7, "tags": ["가", "b"], "sure": False}
    assert json.loads(terminal.root.results()[0]) == {"action": "accept", "content": content}

    terminal.root.send(call("user_prompt", message="Your name?"))
    terminal.see("Enter answer")
    terminal.press("Escape")
    assert json.loads(terminal.root.results()[0]) == {"action": "decline"}


def test_a_form_takes_an_answer_for_a_field_of_several_types(terminal):
    terminal.start(solo("user_prompt"))
    fields = {
        "count": {"type": ["integer", "null"]},
        "size": {"anyOf": [{"type": "number"}, {"type": "null"}]},
        "code": {"type": ["string", "null"]},
        "free": {},
    }
    schema = {"type": "object", "properties": fields}
    terminal.root.send(call("user_prompt", message="Which?", schema=schema))
    for name, typed in zip(fields, ["7", "1.5", "42", "43"], strict=True):
        terminal.see(rf"{name} \(\d of 4")
        terminal.send(typed)
    content = {"count": 7, "size": 1.5, "code": "42", "free": "43"}
    assert json.loads(terminal.root.results()[0])["content"] == content


def test_a_write_over_a_file_is_shown_as_what_it_changes(terminal, project):
    lines = [f"line {number}\n" for number in range(3000)]
    (project / "long").write_bytes("".join(lines).replace("\n", "\r\n").encode())
    (project / ".env").write_text("PASSWORD=hunter2\n")
    (project / "notes").symlink_to(".env")
    terminal.start(solo("filesystem"))
    terminal.root.send(write("long", "".join([*lines[:2000], "new\n", *lines[2002:]])))
    changes = ["  line 1999", "- line 2000", "- line 2001", r"\+ new"]
    terminal.see("⋯ 1997 unchanged lines", *changes, "⋯ 995 unchanged lines", without=r"\+ line")
    terminal.press("Escape")
    terminal.root.results()

    terminal.root.send(write("notes"))
    terminal.see("A link leads to ", "It replaces a file of 17 bytes", without="hunter2")


def test_a_grant_covers_the_project_or_one_guarded_file(terminal, covey, project):
    (project / ".env").write_text("PASSWORD=hunter2\n")
    terminal.start(solo("filesystem", "shell"))
    cases = [
        (write("first"), r"write_file:path=\./\* "),
        (write(".claude/settings.json"), r"write_file:path=\.claude/settings\.json "),
        (call("read_file", path="/etc/covey-test"), "read_file:path=/etc/covey-test "),
        (shell("cat ./first"), r"shell:cmd=cat \*:reads=project "),
        (shell("cat .env"), r"shell:cmd=cat \.env "),
    ]
    for each, rule in cases:
        terminal.root.send(each)
        terminal.see(f"3 Always allow {rule}")
        terminal.press("3", "Enter")
        terminal.root.results()
    terminal.root.do(write("sub/second"))
    assert (project / "sub/second").exists()

    terminal.root.send(write("~/outside"))
    terminal.see(r"Run write_file for root\?", "path: ~/outside")
    assert not (covey.home / "outside").exists()


def test_a_word_that_starts_with_an_answer_goes_to_the_editor(terminal, project):
    terminal.start(solo("shell"))
    terminal.root.send(shell("touch made"))
    terminal.see(r"Run shell for root\?", "Enter choose")
    for text in ("you should", "no, wait", "44 files"):
        terminal.type(text)
        terminal.see(f"> {text}", r"Run shell for root\?", "Tab to answer")
        terminal.press("C-u", "Tab")
    terminal.press("Escape")
    assert terminal.root.results() == ["The user rejected the tool call."]
    assert not (project / "made").exists()


def test_keys_that_come_with_the_answer_to_one_question_do_not_answer_the_next(terminal, project):
    terminal.start(solo("shell"))
    terminal.root.send(shell("touch one"), shell("touch two"))
    terminal.see("1 more waiting")
    terminal.press("Escape", "Up", "Enter", "Enter", "y")
    terminal.see("> y", "Tab to answer")
    terminal.press("Tab", "Escape")
    assert terminal.root.results() == ["The user rejected the tool call."] * 2


def test_a_rule_that_is_off_the_screen_is_shown_before_it_is_granted(terminal, project):
    terminal.start(solo("shell"))
    terminal.resize(40, 12)
    terminal.root.send(shell("touch a; mkdir b; rm c"))
    terminal.see("1 Allow once", without=r"cmd=rm c \*")
    terminal.press("3")
    terminal.see(r"cmd=rm c \*")
    terminal.press("Escape")
    assert terminal.root.results() == ["The user rejected the tool call."]
