"""A shell script in the place of a coding CLI, for what no real one does on demand."""

import os


class StandIn:
    """Leaves nothing on PATH but the scripts, so that no CLI of the machine's can be run."""

    def __init__(self, covey, folder):
        self._folder = folder
        folder.mkdir()
        covey.environment["PATH"] = str(folder)

    def __call__(self, script, program="claude", version="999.0.0"):
        """With None for `version`, the script must answer --version itself."""
        answer = f"""[ "$1" = --version ] && exec echo '{version}'\n""" if version else ""
        (self._folder / program).write_text(f"#!/bin/sh\nPATH={os.defpath}\n{answer}{script}\n")
        (self._folder / program).chmod(0o755)
