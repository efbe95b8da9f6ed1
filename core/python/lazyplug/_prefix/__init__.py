"""This folder is an installation prefix: the build puts bin/, include/ and lib/ beside this file."""

import os
import sys

_EXE = ".exe" if sys.platform == "win32" else ""


def _path(relative: str) -> str:
    # An editable install has two folders: this one, and that of the built files.
    paths = [os.path.join(folder, relative) for folder in __path__]
    return os.path.realpath(next(filter(os.path.exists, paths), paths[0]))


def plugin_dir() -> str:
    """The directory of the bundled plugins."""
    return _path("lib/lazyplug/plugins")


def cmake_dir() -> str:
    """The directory of the CMake package for plugin authors: a value for `lazyplug_DIR`."""
    return _path("lib/cmake/lazyplug")


def worker() -> str:
    """The program that isolated plugins run in."""
    return _path(f"lib/lazyplug/worker{_EXE}")


def plugcheck_program() -> str:
    """It stays in the package, where auditwheel can link it."""
    return _path(f"bin/plugcheck{_EXE}")


def plugcheck() -> None:
    """The `plugcheck` command."""
    import _signal  # type: ignore[import-not-found]

    command = [plugcheck_program(), *sys.argv[1:]]
    if sys.platform == "win32":  # there exec neither waits for the program nor quotes its arguments
        import subprocess

        _signal.signal(_signal.SIGINT, _signal.SIG_IGN)  # the console tells the program too
        sys.exit(subprocess.call(command))
    # Python ignores these, and exec would pass that on.
    _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
    _signal.signal(_signal.SIGXFSZ, _signal.SIG_DFL)
    os.execv(command[0], command)
