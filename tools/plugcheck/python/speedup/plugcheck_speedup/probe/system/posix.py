"""Linux and macOS."""

import _signal  # type: ignore[import-not-found]
import marshal
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def in_fork(name: str, work: "Callable[[], Any]", died: "Any") -> "Any":
    source, sink = os.pipe()
    if (child := os.fork()) == 0:
        try:
            with open(sink, "wb") as pipe:
                marshal.dump(work(), pipe)
        finally:
            os._exit(0)
    os.close(sink)
    with open(source, "rb") as pipe:
        try:
            return marshal.load(pipe)
        except EOFError:
            return died
        finally:
            os.waitpid(child, 0)


def set_alarm(seconds: int) -> None:
    _signal.alarm(seconds)
