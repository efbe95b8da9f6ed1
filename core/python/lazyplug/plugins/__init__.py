"""The plugins in LAZYPLUG_PATH, the bundled ones, and those that wheels put in `lazyplug_plugins/*/`."""

from .._mount import mount as _mount

_mount(__name__)
