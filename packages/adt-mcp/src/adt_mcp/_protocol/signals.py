"""Turning the signals that end a process into an orderly stop."""

import asyncio
import signal
import sys
import time
from collections.abc import Callable

_WINDOW_CLOSED = 2  # CTRL_CLOSE_EVENT


def on_stop_signal(stop: Callable[[], object]) -> None:
    """Call `stop` in the running loop on each of these signals that the platform has."""
    loop = asyncio.get_running_loop()
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        if number := getattr(signal, name, None):
            signal.signal(number, lambda _number, _frame: loop.call_soon_threadsafe(stop))
    if sys.platform == "win32":
        import win32api

        def on_console_event(event: int) -> bool:
            """Windows calls this in a new thread, and kills us on return, or after five seconds."""
            if event == _WINDOW_CLOSED and not loop.is_closed():
                loop.call_soon_threadsafe(stop)
                time.sleep(60)
            return False

        win32api.SetConsoleCtrlHandler(on_console_event, True)  # noqa: FBT003
