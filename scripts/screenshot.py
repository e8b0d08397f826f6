"""Draws the terminal UI in the middle of a real run; scripts/screenshot builds and runs this."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyte
from PIL import Image, ImageDraw, ImageFont

ROOT = Path(__file__).resolve().parent.parent
COMMAND = [str(ROOT / "build/covey"), "run", "examples/demo/team.yaml", "Survey this checkout."]
MOMENT = r"(?s)(?=.*Background: [23] running)(?=.*[23] of 5 done)(?=.*was denied)"
PATIENCE_SECONDS = 60

FONT_SIZE = 25
CELL_WIDTH, CELL_HEIGHT = 15, 29
MARGIN = 20
DARK = ("#d8dee9", "#14171c")
LIGHT = ("#24292f", "#ffffff")


def capture(columns: int, rows: int) -> str:
    """Returns the screen, with its colours as escape sequences, once it shows the moment."""
    with tempfile.TemporaryDirectory() as home:

        def tmux(*arguments: str) -> str:
            command = ["tmux", "-u", "-f", os.devnull, "-S", f"{home}/socket", *arguments]
            environment = {"PATH": os.environ["PATH"], "HOME": home}
            return subprocess.check_output(command, env=environment, cwd=ROOT, text=True)

        size = ["-x", str(columns), "-y", str(rows)]
        tmux("new-session", "-d", *size, "env", "TERM=tmux-256color", *COMMAND)
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while time.monotonic() < deadline:
                screen = tmux("capture-pane", "-p", "-e", "-N")
                if re.search(MOMENT, screen):
                    return screen
                time.sleep(0.02)
        finally:
            tmux("kill-server")
    sys.exit(f"the demo never showed the moment to draw. Its last screen:\n{screen}")


def choose_font(character: str, is_bold: bool) -> ImageFont.FreeTypeFont:
    if "⠀" <= character <= "⣿":
        return ImageFont.truetype("DejaVuSans.ttf", FONT_SIZE)  # the monospaced one has no Braille
    name = "DejaVuSansMono-Bold.ttf" if is_bold else "DejaVuSansMono.ttf"
    return ImageFont.truetype(name, FONT_SIZE)


def choose_colour(name: str, usual: str) -> str:
    if name == "default":
        return usual
    return f"#{name}" if re.fullmatch("[0-9a-f]{6}", name) else name


def render(text: str, columns: int, rows: int, theme: tuple[str, str]) -> Image.Image:
    screen = pyte.Screen(columns, rows)
    pyte.Stream(screen).feed(text.removesuffix("\n").replace("\n", "\r\n"))
    size = (columns * CELL_WIDTH + 2 * MARGIN, rows * CELL_HEIGHT + 2 * MARGIN)
    image = Image.new("RGB", size, theme[1])
    pen = ImageDraw.Draw(image)
    for row in range(rows):
        # From the right, so that a wide character lies over the background of its second cell.
        for column in reversed(range(columns)):
            cell = screen.buffer[row][column]
            ink, paper = choose_colour(cell.fg, theme[0]), choose_colour(cell.bg, theme[1])
            if cell.reverse:
                ink, paper = paper, ink
            x, y = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
            if paper != theme[1]:
                pen.rectangle((x, y, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), paper)
            pen.text((x, y), cell.data, ink, choose_font(cell.data, cell.bold))
    return image


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/screenshot", description=__doc__)
    parser.add_argument("--size", default="120x24", metavar="COLUMNSxROWS")
    parser.add_argument("--light", action="store_true")
    parser.add_argument("--output", default=ROOT / "docs/terminal-ui.png", metavar="FILE")
    options = parser.parse_args()

    columns, rows = map(int, options.size.split("x"))
    image = render(capture(columns, rows), columns, rows, LIGHT if options.light else DARK)
    image.quantize(128).save(options.output, optimize=True)


if __name__ == "__main__":
    main()
