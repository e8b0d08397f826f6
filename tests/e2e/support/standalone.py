"""For the soak and the benchmarks, which use this package without pytest's fixtures."""

import resource
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from .launcher import Launcher
from .server import ModelServer


@contextmanager
def covey_and_model():
    """Gives what the fixtures `covey` and `model` give a test."""
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(ModelServer()) as model,
        closing(Launcher(Path(folder).resolve(), model, "openai")) as covey,
    ):
        yield covey, model


def children_cpu_ms():
    """The user and system time of the child processes that have been waited for."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (usage.ru_utime + usage.ru_stime)
