class PluginError(RuntimeError):
    """A plugin could not be found or loaded, or one of its calls failed.

    `code` names the outcome, such as "library_missing" or "init_failed".
    """

    __module__ = "lazyplug"

    def __init__(self, message: str, code: str = "failed") -> None:
        super().__init__(message)
        self.code = code
