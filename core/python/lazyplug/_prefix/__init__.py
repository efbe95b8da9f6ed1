"""This folder is an installation prefix: the build puts bin/, include/ and lib/ beside this file."""

import os
import sys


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
    return _path("lib/lazyplug/worker")


def plugcheck() -> None:
    """The `plugcheck` command. The program stays in the package, where auditwheel can link it."""
    import _signal  # type: ignore[import-not-found]

    # Python ignores these, and exec would pass that on.
    _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
    _signal.signal(_signal.SIGXFSZ, _signal.SIG_DFL)
    program = _path("bin/plugcheck")
    os.execv(program, [program, *sys.argv[1:]])
