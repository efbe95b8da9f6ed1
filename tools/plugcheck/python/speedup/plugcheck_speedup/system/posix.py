"""Linux and macOS."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path
from typing import Any

# On macOS, a probe's fork would otherwise end at its first use of a system framework.
ENVIRONMENT = {"OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES"}


class Group:
    """A child process, with all that it starts."""

    def __init__(self, command: list[str] | str, **options: Any) -> None:
        self.child = subprocess.Popen(command, start_new_session=True, **options)

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):  # macOS says that of a dead group
            os.killpg(self.child.pid, signal.SIGKILL)


def describe_status(status: int) -> str:
    return f"it exits with {status}" if status > 0 else f"signal {-status} ends it"


def link(path: Path, target: Path) -> None:
    path.symlink_to(target)
