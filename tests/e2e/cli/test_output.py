"""What a person sees: the answer on stdout, and progress and the closing table on stderr."""

import json
import re

from support import both_apis
from support.messages import call, write
from support.teams import crew, solo

CONTROL_SEQUENCES = "\x1b]0;title\x07\x1b[2J\x9b2J"


@both_apis
def test_stdout_holds_the_roots_words_and_nothing_else(covey):
    run = covey.start_plain(crew())
    run.root.exchange.stream.thinking("Private thoughts.")
    run.root.exchange.stream.text("I will ask.")
    run.root.transfer("worker", "job").say("The worker's words.")
    assert run.conclude("답은 42입니다.").stdout == "I will ask.\n답은 42입니다.\n"


def test_last_prints_only_the_final_answer(covey):
    run = covey.start_plain(crew(), "--last")
    worker = run.root.spawn("worker", "job")
    run.root.say("Not this.")
    worker.say("Nor this.")
    assert run.conclude("Only this.").stdout == "Only this.\n"


def test_last_with_json_prints_one_json_value(covey):
    assert (
        json.loads(covey.start(solo(), "--last").conclude('Two\n"lines"').stdout) == 'Two\n"lines"'
    )


def test_last_without_a_final_answer_exits_1(covey):
    run = covey.start_plain(solo("think"), "--last")
    run.root.call("think", thought="some work")
    run.root.say("")
    run.conclude("", exit_code=1)
    assert "final answer" in run.stderr
    assert run.stdout == ""


def test_the_closing_table_has_a_row_for_each_task(covey, model):
    run = covey.start(crew("filesystem"))
    denied, failed, stopped = run.root.spawn_all("worker", ["write it", "break it", "drop it"])
    denied.do_all([write("one"), write("two")])
    denied.say("done")
    failed.fail("no such model")
    run.root.stop(stopped)
    run.root.wait()
    log = run.conclude().stderr

    usage = model.ledger("write it")
    tokens, cost = usage.whole_input + usage.output, denied.outcome["cost"]
    assert re.search(r"STATUS +TIME +TOKENS +COST +DENIED", log)
    assert re.search(rf"worker +completed +\S+s +{tokens:,} +\${cost:.4f} +2 +write it\n", log)
    assert re.search(r"worker +failed +\S+s +0 +\$0 +0 +break it\n", log)
    assert re.search(r"worker +stopped .* drop it\n", log)
    assert "no such model" in log
    assert log.count("--allow") == 1, "only a task's first denial is announced"


def test_a_log_is_plain_whatever_the_model_writes(covey):
    run = covey.start_plain(crew("think"))
    task = f"odd{CONTROL_SEQUENCES}\rtask"
    worker = run.root.transfer("worker", task)
    worker.call("think", thought=CONTROL_SEQUENCES)
    worker.fail(CONTROL_SEQUENCES)
    log = run.conclude().stderr
    assert "odd" in log
    assert all(line.isprintable() for line in log.split("\n"))


def test_a_terminal_gets_colour_but_none_of_the_models_control_sequences(covey):
    covey.environment["TERM"] = "xterm"
    run = covey.start_plain(crew("think"), terminal="stderr")
    run.root.send(call("think", thought=CONTROL_SEQUENCES))
    run.root.transfer("worker", f"odd{CONTROL_SEQUENCES}").say("done")
    screen = run.conclude("Plain.").stderr

    assert "\x1b[32mcompleted" in screen
    assert not any(sequence in screen for sequence in ("\x1b]", "\x07", "\x1b[2J", "\x9b"))
    assert run.stdout == "Plain.\n"


def test_an_answer_is_exact_in_a_pipe_and_harmless_at_a_terminal(covey):
    answer = f"before{CONTROL_SEQUENCES}after"
    assert covey.start_plain(solo()).conclude(answer).stdout == f"{answer}\n"
    screen = covey.start_plain(solo(), terminal="stdout").conclude(answer).stdout
    assert re.fullmatch(r"before.*after", screen.strip())
    assert screen.strip().isprintable()


def test_no_color_is_honoured(covey):
    covey.environment |= {"TERM": "xterm", "NO_COLOR": "1"}
    screen = covey.start_plain(solo(), terminal="stderr").conclude().stderr
    assert "Total" in screen
    assert not re.search(r"\x1b\[\d*m", screen)
