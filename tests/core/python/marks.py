"""For the tests whose subject some system lacks."""

import sys

import pytest

needs_fork = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
needs_signals = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no timer or group signals")
needs_descriptor_limit = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit to lower")
needs_elf = pytest.mark.skipif(sys.platform != "linux", reason="it damages an ELF file")
