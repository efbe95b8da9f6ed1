from typing import Any

# The bundled plugins have stubs beside this file. Others are found only at run time.
def __getattr__(name: str) -> Any: ...
