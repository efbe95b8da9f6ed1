from . import plugins as plugins
from ._attach import attach as attach
from ._default import default_registry as default_registry
from ._default import loaded as loaded
from ._default import profile as profile
from ._errors import PluginError as PluginError
from ._lazy_import import lazy_import as lazy_import
from ._mount import mount as mount
from ._native import Function as Function
from ._native import Handle as Handle
from ._native import Tensor as Tensor
from ._prefix import cmake_dir as cmake_dir
from ._prefix import plugin_dir as plugin_dir
from ._python_plugin import Context as Context
from ._registry import Registry as Registry
from ._reports import CallRecord as CallRecord
from ._reports import CallReport as CallReport
from ._reports import Changes as Changes
from ._reports import LoadRecord as LoadRecord
from ._reports import LoadReport as LoadReport
from ._reports import Manifest as Manifest
from ._reports import PluginStatus as PluginStatus
from ._reports import Problem as Problem
from ._typing import TensorLike as TensorLike
from ._when_imported import when_imported as when_imported

__version__: str
