"""callbench: a voice-quality lab.

The public names are those that `public.py` imports. Each loads on its first use, so that a script
that rates a link does not wait for what draws the reports.
"""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from callbench.public import *  # noqa: F403
else:

    def __getattr__(name):
        if name == "__all__":
            return __dir__()
        if name not in _homes():
            raise AttributeError(f"module 'callbench' has no attribute '{name}'")
        return globals().setdefault(name, getattr(import_module(_homes()[name]), name))

    def __dir__():
        return sorted(_homes())

    @cache
    def _homes():
        import ast
        from pathlib import Path

        lines = ast.parse(Path(__file__).with_name("public.py").read_bytes()).body
        imports = (line for line in lines if isinstance(line, ast.ImportFrom))
        return {alias.name: line.module for line in imports for alias in line.names}
