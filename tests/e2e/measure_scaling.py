"""Measures covey's CPU time at one size of each input and at ten times it."""

import argparse
import json

from support.messages import call, shell
from support.standalone import children_cpu_ms, covey_and_model
from support.teams import agent, crew, solo, with_model, with_rules

RUNS = 3
MIB = 1 << 20
ROOMY = {"provider_opts": {"context_size": 100_000_000}}


def agents(covey, _model, count):
    team = {f"agent{number}": agent("think", instruction="Help.") for number in range(count)}
    covey.check({"agents": {"root": agent(delegates_to=team), **team}}, exit_code=0)


def rules(covey, _model, count):
    allow = [f"shell:cmd=tool{number} *" for number in range(count)]
    covey.check(with_rules(solo("shell"), allow=allow), exit_code=0)


def mistakes(covey, _model, count):
    covey.check({**solo(), **{f"key{number}": 1 for number in range(count)}}, exit_code=1)


def variables(covey, _model, count):
    (covey.directory / ".env").write_text("".join(f"NAME{n}=value\n" for n in range(count)))
    covey.start(solo(), "--env-from-file", ".env").conclude()


def deltas(covey, _model, count):
    run = covey.start(solo())
    for _ in range(count):
        run.root.exchange.stream.text(" word")
    run.conclude()


def calls(covey, _model, count):
    run = covey.start(with_model(solo("think"), **ROOMY))
    run.root.do_all([call("think", thought=str(number)) for number in range(count)])
    run.conclude()


def argument(covey, _model, mebibytes):
    run = covey.start(with_model(solo("think"), **ROOMY))
    run.root.call("think", thought="x" * mebibytes * MIB)
    run.conclude()


def commands(covey, _model, count):
    run = covey.start(solo("shell"), "--allow", "shell:cmd=true *", "--deny", "shell:cmd=rm *")
    run.root.do(shell("; ".join(f"true {number}" for number in range(count))))
    run.conclude()


def shell_output(covey, _model, mebibytes):
    run = covey.start(solo("shell"), "--yolo")
    run.root.do(shell(f"head -c {mebibytes}M /dev/zero", timeout=300))
    run.conclude()


def tasks(covey, model, count):
    model.play(lambda each: each.request.subject.isdigit() and each.reply("done"))
    run = covey.start(with_model(crew(), **ROOMY), f"--max-tasks={count}")
    spawns = [call("run_background_agent", agent="worker", task=str(n)) for n in range(count)]
    run.root.send(*spawns, call("wait_background_agents"))
    assert len(json.loads(run.root.results()[-1])["tasks"]) == count
    run.conclude()


WORKLOADS = {
    "Agents in a team file": (agents, 200),
    "Permission rules": (rules, 1000),
    "Mistakes in a team file": (mistakes, 1000),
    "Lines of an env file": (variables, 500),
    "Pieces of text in a reply": (deltas, 20_000),
    "Calls in a reply": (calls, 2000),
    "MiB of one argument": (argument, 3),
    "Commands in a shell line": (commands, 500),
    "MiB of a command's output": (shell_output, 100),
    "Tasks started in a reply": (tasks, 500),
}


def measure(workload, size):
    with covey_and_model() as (covey, model):
        before = children_cpu_ms()
        workload(covey, model, size)
        return children_cpu_ms() - before


def least_cpu_ms(workload, size):
    return min(measure(workload, size) for _ in range(RUNS))


def read_chosen_names():
    names = [workload.__name__ for workload, _ in WORKLOADS.values()]
    parser = argparse.ArgumentParser(prog="scripts/bench scaling", description=__doc__)
    parser.add_argument("inputs", nargs="*", help=f"all by default: {', '.join(names)}")
    chosen = parser.parse_args().inputs
    for name in chosen:
        if name not in names:
            parser.error(f"there is no input called {name}; --help lists them")
    return chosen or names


def main():
    chosen = read_chosen_names()
    print("| Input | Size | CPU ms | At ten times the size | Ratio |\n|---|---|---|---|---|")
    for title, (workload, size) in WORKLOADS.items():
        if workload.__name__ not in chosen:
            continue
        small, large = least_cpu_ms(workload, size), least_cpu_ms(workload, 10 * size)
        figures = f"{size:,} | {small:.0f} | {large:.0f} | {large / small:.1f}"
        print(f"| {title} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
