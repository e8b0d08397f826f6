"""The terminal UI's chat and editor, and what outside text can and cannot do to them."""

import re
import unicodedata

from support.messages import call, shell, write
from support.teams import crew, solo, with_model

INJECTION = "\x1b]2;injected\x07\x1b[2J\x9b31m"
MARKDOWN = """# Findings

Some **bold** text and `code`.

1. first
   - nested

| Name | Size |
|---|--:|
| 한글 | 1 |
| cafe\u0301 | 200 |

```c
int main(void);
```
"""


def columns(text):
    wide = sum(unicodedata.east_asian_width(each) in "WF" for each in text)
    return len(text) + wide - sum(unicodedata.combining(each) > 0 for each in text)


def await_whole_frame(terminal, width, height):
    """Every row but the hints ends in a border, in the last column."""

    def is_whole():
        rows = terminal.screen().split("\n")[: height - 1]
        return all(columns(row) == width and row[-1] in "╮│┃╯" for row in rows)

    terminal.until(is_whole, f"a whole frame of {width}x{height}")


def test_markdown_is_set_as_it_streams(terminal):
    terminal.start(solo())
    terminal.root.exchange.stream.text(MARKDOWN[:34])
    terminal.see("│ Findings ", "Some bold text and", "writing")
    terminal.root.say(MARKDOWN[34:])
    terminal.see(
        r"│ 1\. first.*\n│    • nested",
        r"│ Name │ Size .*\n│ ─────┼───── .*\n│ 한글 │    1 .*\n│ cafe\u0301 │  200 ",
        r"▏ int main\(void\);",
    )
    await_whole_frame(terminal, 100, 30)


def test_calls_are_compact_until_expanded_and_an_edit_shows_its_diff(terminal):
    terminal.start(solo("shell", "filesystem"), "--yolo")
    terminal.root.do(shell("expr 6000 + 789"))
    terminal.root.do(write("list", "milk\n"))
    terminal.root.call("edit_file", path="list", edits=[{"oldText": "milk", "newText": "tea"}])
    terminal.see(
        r"✓ shell expr 6000", r"✓ edit_file list.*\n│   - milk.*\n│   \+ tea", without="6789"
    )
    terminal.click("✓ shell")
    terminal.see("▏ 6789", without="path: list")
    terminal.click("✓ shell")
    terminal.see("✓ shell", without="6789")
    terminal.press("C-o")
    terminal.see("▏ 6789", "path: list")


def test_a_scrolled_chat_stays_put_while_text_streams(terminal):
    terminal.start(solo())
    terminal.root.exchange.stream.text("".join(f"- item {number}\n" for number in range(100)))
    terminal.see("item 99")
    terminal.click("item 99", button=64)
    terminal.see("item 96", "↓ more", without="item 97")
    terminal.root.say("- the end")
    terminal.see("item 96", without="writing|the end")
    terminal.press("PageDown")
    terminal.see("the end", without="↓ more")


def test_korean_is_typed_edited_and_sent(terminal):
    terminal.start(solo(), message=None)
    terminal.type("안녕하세요 세계")
    terminal.press("Left", "Left", "Left", "BSpace", "BSpace", "BSpace")
    for byte in "히".encode():
        terminal.press("-H", f"{byte:x}")
    terminal.see("> 안녕히 세계")
    terminal.until(lambda: terminal.ask("#{cursor_x}") == "10", "the cursor after three syllables")
    terminal.press("C-e")
    terminal.type(" e\u0301 🎉👍🏽")
    terminal.press("BSpace")
    terminal.see("> 안녕히 세계 e\u0301 🎉 ")
    await_whole_frame(terminal, 100, 30)
    terminal.press("Enter")
    terminal.actor("안녕히 세계 e\u0301 🎉").say("반갑습니다 " * 30)
    terminal.see("반갑습니다", without="writing")
    await_whole_frame(terminal, 100, 30)


def test_the_editor_has_lines_pastes_readline_keys_and_a_history(terminal):
    terminal.start(solo(), message=None)
    terminal.type("world hello")
    terminal.press("C-w", "C-a", "C-y", "Space", "M-f", "C-k", "C-j")
    terminal.paste("pasted\r\n/exit", "-r")
    terminal.see(r"> hello world .*\n│   pasted .*\n│   /exit")
    terminal.press("Enter")
    root = terminal.actor("hello world")
    assert root.request.texts("user") == ["hello world\npasted\n/exit"]
    root.say("Got it.")
    terminal.type("draft")
    terminal.press("Up")
    terminal.see(r"/exit +│\n╰", "Got it", without="draft")
    terminal.press("Down", "Enter")
    assert root.request.messages[-1].text == "draft"


def test_the_screen_follows_every_size(terminal):
    terminal.start(crew())
    terminal.root.spawn("worker", "한글 job")
    terminal.root.say("word " * 50)
    for width, height in [(160, 48), (80, 24), (50, 16), (20, 8)]:
        terminal.resize(width, height)
        await_whole_frame(terminal, width, height)
        terminal.see("word word", "1 한글 job" if width >= 80 else "1 live")
    terminal.resize(2, 2)
    terminal.press("Tab", "Enter", "F1", "q")
    terminal.resize(50, 24)
    terminal.see("Inspector: task #1")
    await_whole_frame(terminal, 50, 24)


def test_escape_sequences_from_a_model_a_tool_or_a_file_stay_text(terminal, project):
    (project / "file").write_text(f"file{INJECTION}")
    team = crew("filesystem", "shell")
    team["agents"]["root"]["welcome_message"] = f"welcome{INJECTION}"
    terminal.open(140, 40)
    terminal.tmux("pipe-pane", f"cat > {project}/written")
    terminal.start(team)
    terminal.root.spawn("worker", f"task{INJECTION}")
    terminal.root.call("read_file", path="file")
    terminal.root.exchange.stream.text(f"reply{INJECTION}")
    terminal.root.send(shell(f"echo command{INJECTION}"))
    terminal.press("C-o")
    terminal.paste(f"paste{INJECTION}")
    sources = ["welcome", "task", "file", "reply", "command", "paste"]
    terminal.see(*[rf"{source}�\]2;injected��\[2J�31m" for source in sources])
    assert "injected" not in terminal.ask("#{pane_title}")
    terminal.until(lambda: b"paste" in (project / "written").read_bytes(), "the copy of the output")
    assert not re.search(rb"\x1b\]2|\x07|\xc2\x9b", (project / "written").read_bytes())


def test_a_huge_reply_a_long_line_and_a_large_paste_are_all_taken(terminal):
    terminal.start(with_model(solo("think"), provider_opts={"context_size": 100_000_000}))
    terminal.root.do(call("think", thought="x" * 100_000))
    stream = terminal.root.exchange.stream
    stream.text("y" * 100_000 + "\n\n")
    for _ in range(10):
        stream.text("A paragraph of *forty* bytes, or nearly.\n\n" * 24_000)
    terminal.root.say("The very end.")
    terminal.see("The very end.", without="writing")
    terminal.press("BTab", "g")
    terminal.see("> Get to work", "think xxxx", "yyyy")

    terminal.paste("0123456 가나다 \n" * 55_000 + "last")
    terminal.see("│   last ", "55001 lines")
    terminal.press("Enter")
    assert terminal.root.request.messages[-1].text == "0123456 가나다 \n" * 55_000 + "last"


def test_alt_with_a_letter_outside_ascii_neither_cancels_the_turn_nor_types(terminal):
    terminal.start(solo())
    terminal.root.begin("Half ")
    terminal.see("Half")
    terminal.type("a\x1béb")
    terminal.see("> ab ")
    terminal.root.say("and whole.")
    terminal.see("Half and whole")
