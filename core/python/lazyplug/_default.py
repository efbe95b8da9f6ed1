"""The registry behind lazyplug.plugins."""

from ._mount import _find_mount

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from ._registry import Registry
    from ._reports import CallReport


def default_registry() -> "Registry":
    """The registry behind lazyplug.plugins."""
    return _find_mount("lazyplug.plugins")


def loaded() -> list[str]:
    """The plugins that lazyplug.plugins has loaded so far, in load order."""
    return default_registry().loaded()


def profile() -> "AbstractContextManager[CallReport]":
    """Times the calls to lazyplug.plugins during a `with` block. The report is filled when the block ends."""
    return default_registry().profile()
