"""Results are cut to fit the caller's context, and what is cut stays readable."""

import json
import re

from support import both_apis
from support.messages import Usage, call
from support.teams import crew, with_model

WINDOW_TOKENS = 8000
WINDOW_BYTES = 4 * WINDOW_TOKENS
SMALL_WINDOW = with_model(crew(), provider_opts={"context_size": WINDOW_TOKENS})
LONG_TEXT = "".join(f"{number} 번째 줄\n" for number in range(4000))


def read_pages(reader, task, offset):
    text = ""
    while True:
        body = reader.view(task, offset=offset).partition("--- Output ---\n")[2]
        cut = re.search(r"\n\n\[Bytes .* offset=(\d+)\]", body)
        if not cut:
            return text + body.partition("\n\n--- Receipt ---")[0]
        text += body[: cut.start()]
        offset = int(cut[1])


@both_apis
def test_a_long_result_is_cut_and_view_pages_through_the_rest(covey):
    run = covey.start(SMALL_WINDOW)
    long, short = run.root.spawn_all("worker", ["long", "short"])
    long.say(LONG_TEXT)
    short.say("brief")

    result = run.root.call("wait_background_agents")
    cut, whole = json.loads(result)["tasks"]
    assert len(result.encode()) < WINDOW_BYTES
    assert (cut["truncated"], whole.get("truncated"), whole["output"]) == (True, None, "brief")
    assert cut["next_offset"] == len(cut["output"].encode()) > 0
    assert cut["output"] + read_pages(run.root, long, cut["next_offset"]) == LONG_TEXT
    assert long.outcome["output"] == LONG_TEXT
    run.conclude()


def test_a_notice_is_cut_too(covey):
    run = covey.start(SMALL_WINDOW)
    worker = run.root.spawn("worker", "long")
    run.root.say("Later.")
    worker.say(LONG_TEXT)

    assert len(run.root.request.messages[-1].text.encode()) < WINDOW_BYTES
    assert run.root.request.noticed[0]["truncated"] is True
    run.conclude()


def test_a_result_that_fits_the_window_comes_whole(covey):
    run = covey.start(crew())
    entry = run.root.collect(run.root.spawn("worker", "long"), LONG_TEXT)
    assert (entry["output"], entry.get("truncated")) == (LONG_TEXT, None)
    run.conclude()


def test_when_even_the_ids_do_not_fit_wait_gives_counts(covey):
    team = with_model(crew(), provider_opts={"context_size": WINDOW_TOKENS})
    team["agents"]["root"]["session_compaction"] = False  # the calls alone would set it off
    run = covey.start(team, "--max-parallel", "200")
    workers = run.root.spawn_all("worker", [f"job {number}" for number in range(200)])
    run.root.send(call("wait_background_agents"))
    for worker in workers:
        worker.say(f"answer to {worker.subject}")

    (result,) = run.root.results()
    assert len(result) < WINDOW_BYTES
    assert "200 completed" in result
    assert "answer to job 199" in run.root.view(workers[-1])
    assert len(run.root.list()) < WINDOW_BYTES
    run.conclude()


def test_a_task_fails_at_10_mib_of_output(covey):
    run = covey.start(crew())
    worker = run.root.spawn("worker", "babble")
    stream = worker.exchange.stream
    for _ in range(11):
        stream.text("x" * 2**20)

    assert worker.outcome["status"] == "failed"
    assert "10 MiB" in worker.outcome["error"]
    assert 9 * 2**20 <= len(worker.outcome["output"]) <= 10 * 2**20
    assert run.root.wait()["tasks"][0]["receipt"]["limit"]
    run.conclude()


def test_many_short_results_come_without_receipts_rather_than_not_at_all(covey):
    run = covey.start(SMALL_WINDOW, "--max-parallel", "50")
    workers = run.root.spawn_all("worker", [f"job {number}" for number in range(50)])
    for worker in workers:
        worker.say("yes")
    assert [task["output"] for task in run.root.wait()["tasks"]] == ["yes"] * 50


def test_twenty_results_of_a_megabyte_reach_a_small_parent_and_paging_rebuilds_one(covey, model):
    window = 32000
    texts = {f"job {job}": f'{job} 번째 "줄"\t{{}}\n' for job in range(20)}
    texts = {job: "".join(map(line.format, range(52000))) for job, line in texts.items()}

    def play(exchange):
        subject = exchange.request.subject
        if subject in texts:
            return exchange.reply(texts[subject])
        tokens = len(json.dumps(exchange.request.body, ensure_ascii=False).encode()) // 3
        exchange.usage = Usage(fresh_input=tokens, output=20)
        sizes.append(tokens)
        return subject.startswith("Summarize") and exchange.reply("I am reading a result.")

    sizes = []
    model.play(play)
    team = crew(model="big")
    team["models"] = {
        "main": {"provider_opts": {"context_size": window}},
        "big": {"provider": "openai", "model": "gpt-4o"},
    }
    run = covey.start(team)
    spawns = [call("run_background_agent", agent="worker", task=job) for job in texts]
    entries = json.loads(run.root.do_all([*spawns, call("wait_background_agents")])[-1])["tasks"]

    assert min(len(text.encode()) for text in texts.values()) > 10**6
    assert [entry["status"] for entry in entries] == ["completed"] * 20
    rest = read_pages(run.root, run.actor("job 19"), entries[19]["next_offset"])
    assert entries[19]["output"] + rest == texts["job 19"]
    run.conclude()
    assert max(sizes) <= window
