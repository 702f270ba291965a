"""Turns a clinical table and a classifier into a validation dossier.

dossier = reportgen.build(table, "Biopsy")
dossier.save("dossier")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reportgen.api.build import build
    from reportgen.api.dossier import Dossier, load
    from reportgen.api.explain import explain
    from reportgen.errors import InputError
    from reportgen.study import Study, load_study

__all__ = ["Dossier", "InputError", "Study", "build", "explain", "load", "load_study"]

# Loaded on first use, so that `reportgen --help` imports nothing heavy.
_HOMES = {
    "build": "api.build",
    "explain": "api.explain",
    "Dossier": "api.dossier",
    "load": "api.dossier",
    "InputError": "errors",
    "Study": "study",
    "load_study": "study",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'reportgen' has no attribute '{name}'")
    return getattr(import_module(f"reportgen.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
