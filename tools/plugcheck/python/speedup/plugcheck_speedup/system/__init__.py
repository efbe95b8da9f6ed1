"""What the engine asks of the operating system. `probe/system` is its counterpart for the probes."""

import sys

if sys.platform == "win32":
    from .windows import ENVIRONMENT, Group, describe_status, link
else:
    from .posix import ENVIRONMENT, Group, describe_status, link

__all__ = ["ENVIRONMENT", "Group", "describe_status", "link"]
