from ._attach import attach as attach
from ._lazy_import import lazy_import as lazy_import
from ._when_imported import when_imported as when_imported

__all__ = ["attach", "lazy_import", "when_imported"]
