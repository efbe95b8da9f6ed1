"""Windows has no fork, so a copy is a new process that does the same job again.

Its job has a route: the names of the forks that lead to it. It enters those, and passes by all others.
"""

import faulthandler
import marshal
import os
import sys

from ..job import answer, job_path, read_job

assert sys.platform == "win32"
import _winapi  # noqa: E402

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# As they are before the user's code runs.
program, folder, environment = sys.executable, os.getcwd(), dict(os.environ)
job = read_job()
route: "list[str]" = job.get("route", [])
ahead = list(route)


def in_fork(name: str, work: "Callable[[], Any]", died: "Any") -> "Any":
    if not ahead:
        return in_new_process(name, died)
    if name != ahead[0]:
        return died
    del ahead[0]
    try:
        result = work()
        if not ahead:
            answer(result)
    finally:
        os._exit(0)


def in_new_process(name: str, died: "Any") -> "Any":
    asked, answered = f"{job_path}.j", f"{job_path}.a"
    with open(asked, "wb") as file, open(answered, "wb"):
        marshal.dump({**job, "route": [*route, name]}, file)
    words = [program, *sys.orig_argv[1:-2], asked, answered]  # none has a quote, or ends in a backslash
    line = " ".join(f'"{word}"' for word in words)
    process, thread, _, _ = _winapi.CreateProcess(None, line, None, None, True, 0, environment, folder, None)
    _winapi.WaitForSingleObject(process, _winapi.INFINITE)
    _winapi.CloseHandle(thread)
    _winapi.CloseHandle(process)
    try:
        with open(answered, "rb") as file:
            return marshal.load(file)
    except EOFError:
        return died


def set_alarm(seconds: int) -> None:
    if seconds:
        faulthandler.dump_traceback_later(seconds, exit=True, file=2)
    else:
        faulthandler.cancel_dump_traceback_later()
