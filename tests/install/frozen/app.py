"""Uses only what PyInstaller cannot find by reading import statements."""

import array

import shop
from lazyplug import Registry, lazy_import
from lazyplug.plugins import float8

colors = lazy_import("colorsys")
code = float8.encode(array.array("f", [1])).tobytes()
print(shop.one, shop.two, [colors.hls_to_rgb.__module__], code, callable(shop.ops.float8.encode))
registry = Registry(discover="shop_plugins", isolated=["float8"])
isolated = registry.module("float8").encode(array.array("f", [1])).tobytes()
print(shop.ops.double.apply(2), registry.module("negate").apply(2), isolated)
