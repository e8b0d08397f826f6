"""The model server of the benchmarks sends the workload that the manual describes."""

import http.client
import json
from contextlib import closing

import terminal
from rig import rig


def count_deltas(url):
    request = {"model": "worker", "messages": [{"role": "user", "content": "task"}]}
    with closing(http.client.HTTPConnection(url.removeprefix("http://"), timeout=120)) as server:
        server.request("POST", "/v1/chat/completions", json.dumps(request))
        return server.getresponse().read().count(b" word")


def test_a_task_of_the_terminal_benchmark_streams_100_deltas_for_each_second():
    with rig(**{**terminal.WORKLOAD, "thoughts": 0, "stream_ms": 1}) as bench:
        deltas = count_deltas(bench.url)
    assert deltas == 100 * terminal.WORKLOAD["stream_ms"] / 1000
