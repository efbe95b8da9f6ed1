"""LAZYPLUG_PATH."""

import sys


def listed() -> list[str]:
    """Its folders, empty ones too."""
    import os

    text = os.environ.get("LAZYPLUG_PATH", "")
    if sys.platform == "win32":  # as in PATH, quotes keep a semicolon in a name
        pieces = text.split('"')
        pieces[::2] = [outside.replace(";", "\0") for outside in pieces[::2]]
        return "".join(pieces).split("\0")
    return text.split(":")


def anchor() -> None:
    """Makes it absolute. That is done in the environment, so that workers agree after a chdir."""
    if sys.platform == "win32":
        import os

        if any(paths := [path and os.path.abspath(path) for path in listed()]):
            os.environ["LAZYPLUG_PATH"] = ";".join(f'"{path}"' if ";" in path else path for path in paths)
        return
    import posix  # unlike os, it is always loaded

    if all(path[:1] in b"/" for path in posix.environ.get(b"LAZYPLUG_PATH", b"").split(b":")):
        return
    import os

    try:
        start = os.getcwd()
    except OSError:  # it has been removed
        return
    if ":" not in start:  # which the variable cannot express
        os.environ["LAZYPLUG_PATH"] = ":".join(path and os.path.join(start, path) for path in listed())
