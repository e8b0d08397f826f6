"""The fixtures of the end-to-end tests. support/__init__.py explains their parts."""

from contextlib import closing

import pytest
from support.checkout import Checkout
from support.faults import Faults, build_library
from support.launcher import Launcher
from support.processes import ProcessTree
from support.puppet import Puppet
from support.server import ModelServer
from support.site import Site
from support.stand_in import StandIn
from support.terminal import Terminal


@pytest.fixture
def api():
    """The API of the model `main`. A test that depends on it is marked with `every_api`."""
    return "openai"


@pytest.fixture
def model():
    with closing(ModelServer()) as server:
        yield server
    assert server.rejections == []


@pytest.fixture
def runner(request):
    """Where background tasks run. A test of both is marked with `both_runners`."""
    return request.config.getoption("--runner")


@pytest.fixture
def covey(tmp_path, model, api, runner):
    with closing(Launcher(tmp_path.resolve(), model, api, runner)) as launcher:
        yield launcher


@pytest.fixture
def project(covey):
    """The directory in which covey runs."""
    return covey.directory


@pytest.fixture
def terminal(covey, model, tmp_path_factory):
    with closing(Terminal(covey, model, tmp_path_factory.mktemp("tmux") / "socket")) as screen:
        yield screen


@pytest.fixture
def site():
    with closing(Site()) as server:
        yield server


@pytest.fixture
def stand_in(covey, tmp_path):
    return StandIn(covey, tmp_path / "bin")


@pytest.fixture
def processes(project):
    with closing(ProcessTree(project)) as tree:
        yield tree


@pytest.fixture
def transport():
    """That of `puppet`. A test that depends on it has it as a parameter."""
    return "stdio"


@pytest.fixture
def puppet(transport):
    with closing(Puppet(transport)) as server:
        yield server


@pytest.fixture
def checkout(covey):
    """`project` as a git repository with one commit."""
    repository = Checkout(covey)
    repository.commit({"notes.txt": "first\n", ".gitignore": "*.log\n"})
    return repository


@pytest.fixture(scope="session")
def fault_library(tmp_path_factory):
    return build_library(tmp_path_factory.mktemp("faults"))


@pytest.fixture
def faults(covey, fault_library):
    return Faults(covey, fault_library)
