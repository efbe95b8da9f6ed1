"""Windows. It has jobs for process groups, and most of its users may not make symbolic links."""

import contextlib
import ctypes
import shutil
import subprocess
import sys
import weakref
from ctypes.wintypes import HANDLE
from pathlib import Path
from typing import Any

assert sys.platform == "win32"
import _winapi  # noqa: E402

# Output to a file would be in the ANSI code page, and printing what a console can show would fail.
ENVIRONMENT = {"PYTHONIOENCODING": "utf-8"}
CREATE_SUSPENDED = 4
FIRST_EXCEPTION = 0x80000000
MAX_COPIED_BYTES = 1 << 20

kernel = ctypes.WinDLL("kernel32", use_last_error=True)
kernel.CreateJobObjectW.restype = HANDLE


class Group:
    """A child process, with all that it starts."""

    def __init__(self, command: list[str] | str, **options: Any) -> None:
        self.job = HANDLE(kernel.CreateJobObjectW(None, None))
        weakref.finalize(self, kernel.CloseHandle, self.job)
        flags = CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP  # so that it starts nothing yet
        self.child = subprocess.Popen(command, creationflags=flags, **options)
        process = HANDLE(int(vars(self.child)["_handle"]))
        if not kernel.AssignProcessToJobObject(self.job, process):
            error = ctypes.WinError(ctypes.get_last_error())
            self.child.kill()
            raise error
        ctypes.WinDLL("ntdll").NtResumeProcess(process)  # Popen keeps no handle of the thread

    def kill(self) -> None:
        kernel.TerminateJobObject(self.job, 1)


def describe_status(status: int) -> str:
    return f"exception {status:#x} ends it" if status >= FIRST_EXCEPTION else f"it exits with {status}"


def link(path: Path, target: Path) -> None:
    """Does what it can: a junction cannot lead to another machine, and a file may be locked."""
    with contextlib.suppress(OSError):
        if target.is_dir():
            _winapi.CreateJunction(str(target), str(path))
        elif target.stat().st_size <= MAX_COPIED_BYTES:
            shutil.copyfile(target, path)
