"""--each: one task for each line, with no orchestrating model."""

import json

import pytest
from support.launcher import REPOSITORY
from support.messages import call
from support.teams import agent, crew, solo


def each(covey, lines, *flags, team=None, message="Review {}"):
    return covey.start_plain(team or solo(), "--each", "-", *flags, messages=[message], stdin=lines)


def echo(exchange):
    return exchange.reply(f"<{exchange.request.subject}>")


@pytest.mark.parametrize(("failing", "exit_code"), [(None, 0), (117, 3)])
def test_200_lines_give_200_results_in_order(covey, model, failing, exit_code):
    def play(exchange):
        if exchange.request.subject == f"Review {failing}":
            exchange.refuse(400, "not this one")
            return True
        return exchange.request.subject != "Review 0" and echo(exchange)

    model.play(play)
    run = each(covey, "".join(f"{number}\n" for number in range(200)).encode(), "--json", "--last")
    run.await_stderr("[#200 root] completed")
    assert run.stdout == ""
    run.actor("Review 0").say("<Review 0>")

    results = list(map(json.loads, run.finish(exit_code).stdout.splitlines()))
    assert results == [None if n == failing else f"<Review {n}>" for n in range(200)]
    assert len(model.requests()) == 200


def test_plain_output_names_each_line(covey, model):
    model.play(echo)
    model.refuse_all("Review b", 400, "no")
    run = each(covey, b"a\nb\nc\n").finish(3)
    assert run.stdout == "==> a <==\n<Review a>\n\n==> b <== failed\n\n==> c <==\n<Review c>\n"


def test_lines_as_people_save_them_stay_text(covey, model, project):
    model.play(echo)
    (project / "list").write_bytes("\ufeff서울 역.c\r\n\r\n{} $(id) /x\r\n  \n-last".encode())
    run = covey.start_plain(solo(), "--each", "list", "--last", messages=["{}:{}"]).finish()
    assert run.stdout == "<서울 역.c:서울 역.c>\n<{} $(id) /x:{} $(id) /x>\n<-last:-last>\n"


def test_without_braces_the_line_follows_the_message(covey, model):
    model.play(echo)
    assert each(covey, b"a.c", "--last", message="Review").finish().stdout == "<Review a.c>\n"


def test_no_lines_is_no_work(covey, model):
    assert each(covey, b"\n", "--last").finish().stdout == ""
    assert model.requests() == []


def test_its_tasks_may_delegate_and_only_they_give_results(covey):
    run = each(covey, b"a", "--agent", "lead", "--last", "--max-tasks", "1", team=crew())
    lead = run.actor("Review a")
    lead.send(call("transfer_task", agent="worker", task="part"))
    run.actor("part").say("a part")
    lead.say("the whole")
    assert run.finish().stdout == "the whole\n"


def test_structured_answers_are_printed_as_values(covey, model):
    model.play(lambda exchange: exchange.reply('{\n  "ok": true\n}'))
    output = {"name": "verdict", "schema": {"type": "object"}}
    team = {"agents": {"root": agent(structured_output=output)}}
    run = each(covey, b"a\nb", "--json", "--last", team=team).finish()
    assert run.stdout == '{"ok":true}\n' * 2


def test_ctrl_c_keeps_the_results_so_far(covey):
    run = each(covey, b"a\nb", "--json", "--last")
    run.actor("Review a").arrive()
    run.actor("Review b").say("kept")
    run.await_stderr("completed")
    assert run.abort().stdout == 'null\n"kept"\n'


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--each", "-", "team.yaml"], "needs one message"),
        (["--each", "-", "team.yaml", "-"], "not both"),
        (["--each", "absent", "team.yaml", "Review {}"], "cannot read absent"),
        (["--each", "-", "team.yaml", "Review {}"], "line 1 is not UTF-8"),
    ],
)
def test_a_mistake_is_named_before_any_request(covey, model, arguments, complaint):
    covey.save(solo())
    assert (
        complaint in covey.launch("run", *arguments, stdin="서울".encode("cp949")).finish(1).stderr
    )
    assert model.requests() == []


def test_the_review_example_runs_as_its_header_says(covey, model):
    review = {"file": "a.c", "approved": True, "findings": []}
    example = REPOSITORY / "examples/review_in_ci.yaml"
    flags = ["--exec", "--each", "-", "--max-cost", "5", "--json", "--last"]
    run = covey.launch("run", *flags, example, "Review {}", stdin=b"a.c\n")
    reviewer = run.actor("Review a.c")
    assert "confirmation" not in reviewer.call("shell", cmd="git diff origin/main... -- a.c")
    reviewer.say(json.dumps(review))
    assert json.loads(run.finish().stdout) == review
