"""Telling readers apart, where that is possible: each task is one, and each blocking thread.

A program's task reads and then writes, so its own reads say what a change was made from. A server
runs each call as a new task, whose reads are therefore those of an unknown chat.
"""

import asyncio
import os
import threading
from weakref import WeakKeyDictionary

_names: WeakKeyDictionary[object, str] = WeakKeyDictionary()


def current() -> str:
    """A name for the running task, which no other task of any process has."""
    return _name_of(asyncio.current_task())


def act_for(thread: threading.Thread) -> None:
    """Give the running task the name of the thread that waits for it."""
    _names[asyncio.current_task()] = _name_of(thread)


def _name_of(reader: object) -> str:
    return _names.setdefault(reader, os.urandom(8).hex())
