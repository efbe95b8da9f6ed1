"""What the probes ask of the operating system.

`in_fork(name, work, died)` gives the result of `work` in a copy of this process, or `died` if there is none.
The copies that one process makes must differ in `name`. `set_alarm(seconds)` ends the process then, unless it
is called again with 0.
"""

import sys

if sys.platform == "win32":
    from .windows import in_fork, set_alarm
else:
    from .posix import in_fork, set_alarm

__all__ = ["in_fork", "set_alarm"]
