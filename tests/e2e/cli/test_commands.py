"""An agent's commands, sent as /name."""

import pytest
from support.run import PROMPT
from support.teams import solo

COMMANDS = {
    "plain": "Fix the build.\n",
    "long": {"description": "Greets", "instruction": "Greet ${env.WHO || 'nobody'}."},
    "pick": "From ${args[0]} to ${args[1] || 'here'}, then ${args.slice(2).join('+')}.",
    "all": "${args.length}: ${args}",
    "status": (
        "See ${shell({cmd: 'git log ' + args[0]})} and !list_directory(path=\"a (b)\"). Go!(now)"
    ),
    "docs": {"url": "https://docs.example/${env.WHO}"},
    "empty": {"description": "Says nothing"},
}

SENT = {
    "/plain": "Fix the build.",
    "/plain  and\nthe ${env.WHO} !shell(cmd=x)": "Fix the build. and\nthe ${env.WHO} !shell(cmd=x)",
    "/long": "Greet Ada.",
    "/pick '서울 역' \"${env.WHO}\" don't won't": "From 서울 역 to ${env.WHO}, then don't+won't.",
    "/pick a": "From a to here, then .",
    "/all a b": "2: a b",
    "/status -1": (
        'See [call the tool shell({"cmd":"git log -1"}) first: its result belongs here] and '
        '[call the tool list_directory(path="a (b)") first: its result belongs here]. Go!(now)'
    ),
    "/etc/hosts is odd": "/etc/hosts is odd",
    "/plainer": "/plainer",
}


def sent(covey, team, messages, first):
    run = covey.start(team, messages=messages)
    root = run.actor(first)
    for _ in messages:
        root.say("Done.")
    return [event["message"] for event in run.finish().events("user_message")]


def test_a_command_becomes_its_instruction(covey):
    covey.environment["WHO"] = "Ada"
    team = solo("shell", commands=COMMANDS)
    assert "warning" not in covey.check(team, exit_code=0)
    assert sent(covey, team, list(SENT), "Fix the build.") == list(SENT.values())


def test_a_list_of_commands_and_shared_groups_are_merged(covey):
    team = {
        "commands": {
            "one": {"a": "group a", "b": "one b"},
            "two": [{"b": "two b"}, {"c": "two c"}],
        },
        **solo(commands=[{"a": "own a"}], use_commands=["one", "two"]),
    }
    assert sent(covey, team, ["/a", "/b", "/c"], "own a") == ["own a", "one b", "two c"]


@pytest.mark.parametrize(
    ("message", "complaint"), [("/docs", "https://docs.example/Ada"), ("/empty", "nothing to send")]
)
def test_a_command_with_no_message_is_an_error_before_any_request(covey, model, message, complaint):
    covey.environment["WHO"] = "Ada"
    run = covey.start_plain(solo(commands=COMMANDS), messages=["Hello", message])
    assert complaint in run.finish(1).stderr
    assert model.requests() == []


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"commands": {"go": {"agent": "roto"}}}, "did you mean 'root'?"),
        ({"commands": {"go": {"instructoin": "Go"}}}, "did you mean 'instruction'?"),
        ({"commands": ["Go"]}, "must be a mapping"),
        ({"use_commands": ["ci"]}, "unknown group of commands 'ci'"),
    ],
    ids=str,
)
def test_a_mistake_in_commands_is_an_error(covey, settings, complaint):
    assert complaint in covey.check(solo(**settings), exit_code=1)


def test_a_command_gives_the_conversation_to_its_agent(covey):
    team = solo(commands={"plan": {"agent": "planner", "instruction": "Plan ${args}"}})
    back = {"back": {"agent": "root"}}
    team["agents"]["planner"] = {"model": "main", "instruction": "You plan.", "commands": back}
    run = covey.start(team, messages=[PROMPT, "/plan it", "/back", "And now?"])
    run.root.say("Ready.")
    assert "You plan." in run.root.request.system
    assert run.root.request.texts("user") == [PROMPT, "Plan it"]
    run.root.say("A plan.")
    assert "You plan." not in run.root.request.system
    run.conclude()
    speakers = [event["agent_name"] for event in run.events("message_added")]
    assert speakers == ["root", "planner", "root"]
