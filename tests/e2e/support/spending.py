"""Round figures for tests that count what a session has spent."""

from .messages import Usage

THOUSAND = Usage(fresh_input=900, output=100)


def spent(run):
    """The tokens of the whole session, once it has finished."""
    usage = run.event("session_finished")["usage"]
    return usage["input_tokens"] + usage["output_tokens"]
