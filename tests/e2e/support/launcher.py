"""Starts covey with nothing of the machine's but PATH.

OpenAI, Anthropic, Gemini, Docker Model Runner and Docker's MCP catalog lead to the loopback model.
The other providers have no variable for that, so a test of one, Ollama too, must give a `base_url`.
"""

import contextlib
import itertools
import os
import signal
import subprocess
import tempfile
from pathlib import Path

import yaml

from .control import Control
from .keys import GOOGLE_KEY, KEYS
from .nats import NatsServer
from .responses import REASONING_MODEL
from .run import PROMPT, Run, check_reports

REPOSITORY = Path(__file__).resolve().parents[3]
BINARY = Path(os.environ.get("COVEY_BINARY", REPOSITORY / "build/covey")).resolve()

MODELS = {
    "openai": "openai/gpt-4o",
    "anthropic": "anthropic/claude-sonnet-4-5",
    "responses": f"openai/{REASONING_MODEL}",
    "google": "google/gemini-3.5-flash",
}

# The flags of a run that are a worker's to heed, each with a value.
WORKER_FLAGS = {
    "--max-parallel",
    "--max-harnesses",
    "--max-commands",
    "--idle-timeout",
    "--model",
    "--working-dir",
}
# No worker is lost by chance, however busy the machine is.
LONG_LEASE = ("--lease", "5m")


@contextlib.contextmanager
def _channel(is_terminal):
    """Gives a file to read from, and a descriptor for the child that is closed afterwards."""
    reader, writer = os.openpty() if is_terminal else os.pipe()
    try:
        yield os.fdopen(reader, "rb"), writer
    finally:
        os.close(writer)


class Launcher:
    def __init__(self, folder, model, api, runner="local"):
        self.api = api
        self.runner = runner
        self.nats = NatsServer(folder / "jetstream")
        self._workers = []
        self.binary = BINARY
        self.directory = folder / "project"
        self._model = model
        self.sanitizer_reports = folder / "sanitizer-reports"
        self._runs = []
        self.home = folder / "home"
        for each in (self.directory, self.sanitizer_reports, self.home):
            each.mkdir()
        sanitizer_options = f"exitcode=86:log_path='{self.sanitizer_reports}/report'"
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "OPENAI_API_KEY": KEYS["openai"],
            "OPENAI_BASE_URL": f"{model.url}/v1",
            "ANTHROPIC_API_KEY": KEYS["anthropic"],
            "ANTHROPIC_BASE_URL": model.url,
            "COVEY_MCP_CATALOG": f"{model.url}/no-catalog.yaml",
            "GOOGLE_GEMINI_BASE_URL": model.url,
            "MODEL_RUNNER_HOST": model.url,
            "G_SLICE": "always-malloc",
            "G_DEBUG": "fatal-warnings",
            "ASAN_OPTIONS": sanitizer_options,
            "UBSAN_OPTIONS": f"{sanitizer_options}:halt_on_error=1:print_stacktrace=1",
        }
        # Not always: a coding CLI that found this key might call Google with it.
        if api == "google":
            self.environment["GOOGLE_API_KEY"] = GOOGLE_KEY

    def save(self, team):
        """Writes team.yaml from bytes, text or a mapping, whose model `main` gets defaults."""
        if isinstance(team, dict):
            models = team.get("models", {})
            provider, _, name = MODELS[self.api].partition("/")
            main = {"provider": provider, "model": name, **models.get("main", {})}
            team = yaml.safe_dump({**team, "models": {**models, "main": main}}, sort_keys=False)
        content = team.encode() if isinstance(team, str) else team
        (self.directory / "team.yaml").write_bytes(content)
        return "team.yaml"

    def launch(self, *arguments, stdin=b"", is_read=True, terminal=None, program=None):
        """`terminal` is "stdout" or "stderr", to make that stream a terminal instead of a pipe.

        With None for `stdin`, that is a pipe. `program` is one that starts covey, in its place.
        """
        with (
            tempfile.TemporaryFile() as source,
            _channel(terminal == "stdout") as (stdout, stdout_writer),
            _channel(terminal == "stderr") as (stderr, stderr_writer),
        ):
            source.write(stdin or b"")
            source.seek(0)
            process = subprocess.Popen(
                [program or self.binary, *arguments],
                cwd=self.directory,
                env=self.environment,
                stdin=subprocess.PIPE if stdin is None else source,
                stdout=stdout_writer,
                stderr=stderr_writer,
                start_new_session=True,
            )
        run = Run(process, stdout, stderr, self._model, self.sanitizer_reports)
        self._runs.append(run)
        if is_read:
            run.read_stdout()
        return run

    def start_plain(self, team, *flags, messages=(PROMPT,), **options):
        path = self.save(team)
        if self.runner == "remote":
            pairs = [pair for pair in itertools.pairwise(flags) if pair[0] in WORKER_FLAGS]
            self.start_worker(path, *itertools.chain(*pairs))
            flags = (*flags, *self.queue_flags, *LONG_LEASE)
        return self.launch("run", "--exec", *flags, path, *messages, **options)

    @property
    def queue_flags(self):
        """The server is started if need be."""
        if not self.nats.port:
            self.nats.start()
        return "--queue", self.nats.url

    def start_worker(self, *arguments):
        """Returns once it takes tasks."""
        queue = () if "--queue" in arguments else self.queue_flags
        worker = self.launch("worker", *queue, *arguments)
        self._workers.append(worker)
        worker.await_stderr(" is ready at ")
        return worker

    def start(self, team, *flags, **options):
        return self.start_plain(team, "--json", *flags, **options)

    def resume(self, *arguments, **options):
        """Resumes the newest session."""
        return self.launch("run", "--exec", "--json", "--session", "-1", *arguments, **options)

    def command(self, *arguments, exit_code=0):
        """Runs a command to its end."""
        return self.launch(*arguments).finish(exit_code)

    @property
    def sessions(self):
        """The folder of stored sessions."""
        return self.home / ".local/state/covey/sessions"

    def control(self):
        """Connects to the only session, which must be live."""
        [folder] = self.sessions.iterdir()
        return Control(folder)

    def check(self, team, exit_code):
        """Returns what `covey check` prints."""
        run = self.launch("check", self.save(team)).finish(exit_code)
        return run.stdout + run.stderr

    def close(self):
        """A run that a test leaves in mid-flight must stop cleanly from wherever it is."""
        try:
            workers_last = sorted(self._runs, key=lambda run: run in self._workers)
            for run in workers_last:
                if run.exit_code is None:
                    run.abort()
        finally:
            for run in self._runs:
                run.process.kill()
                if run.process.stdin:
                    run.process.stdin.close()
            self.nats.close()
            self._end_detached_sessions()
            check_reports(self.sanitizer_reports)

    def _end_detached_sessions(self):
        for socket in self.sessions.glob("*/control"):
            with (
                contextlib.suppress(OSError),
                contextlib.closing(Control(socket.parent)) as control,
            ):
                control.signal(signal.SIGTERM)
                control.await_exit()
