"""Each plugin in this folder is a submodule, as is each that another wheel puts in `mylib_plugins/*/`."""

import lazyplug

registry = lazyplug.mount(__name__, __path__, discover="mylib_plugins")
