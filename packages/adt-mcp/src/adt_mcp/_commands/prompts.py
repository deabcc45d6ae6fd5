"""Asking a person at a terminal. A question blocks the event loop."""

import getpass
import io
import re
import shutil
import signal
import sys
import textwrap
from collections.abc import Callable, Sequence
from typing import TextIO

from adt_core.errors import InvalidInput


def is_terminal(stream: TextIO | None) -> bool:
    """Windows says `isatty` of NUL too, which Python opens as a file and not as a console."""
    raw = getattr(getattr(stream, "buffer", None), "raw", None)
    is_file = sys.platform == "win32" and isinstance(raw, io.FileIO)
    return stream is not None and stream.isatty() and not is_file


def show(text: str = "") -> None:
    """Print text as it is, so that it can be copied."""
    sys.stdout.write(f"{text}\n")
    sys.stdout.flush()


def say(text: str) -> None:
    """Print sentences, broken between words."""
    width = min(shutil.get_terminal_size().columns, 100) - 1
    for line in text.split("\n"):
        show(textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False))


def _answer(read: Callable[[str], str], prompt: str) -> str:
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # For Ctrl-C to work.
    try:
        return read(prompt)
    except EOFError:
        show()
        raise InvalidInput("The input ended before this question was answered.") from None
    finally:
        signal.signal(signal.SIGINT, before)


def ask_secret(question: str) -> str:
    return _answer(getpass.getpass, f"{question} (not shown): ")


def ask(question: str, default: str = "", pattern: str = ".*", needs: str = "") -> str:
    """Ask until the answer fits `pattern`, which `needs` puts in words. Enter takes the default."""
    prompt = f"{question} [{default}]: " if default else f"{question}: "
    while not re.fullmatch(pattern, answer := _answer(input, prompt).strip() or default):
        say(f"Please enter {needs}.")
    return answer


def agrees(question: str, *, default: bool = False) -> bool:
    prompt = f"{question} (y/n)"
    return ask(prompt, "y" if default else "n", "(?i)y|yes|n|no", "y or n")[0] in "yY"


def choose(question: str, options: Sequence[str], default: int = 0) -> int:
    """Offer numbered options, and return the index of the chosen one."""
    numbers = [str(number) for number in range(1, len(options) + 1)]
    for number, option in zip(numbers, options, strict=True):
        show(f"{number:>3}  {option}")
    return numbers.index(ask(question, numbers[default], "|".join(numbers), "one of the numbers"))
