"""Keywords that several public functions share, declared once as a TypedDict."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

_Keywords = ParamSpec("_Keywords")
_Result = TypeVar("_Result")


def spelled_out(
    options: type, **defaults: Any
) -> Callable[[Callable[_Keywords, _Result]], Callable[_Keywords, _Result]]:
    """A decorator for functions that end in `**options: Unpack[...]` of that TypedDict.

    Their signatures then list each keyword, with its default or None, and refuse other names.
    """

    def decorate(function: Callable[_Keywords, _Result]) -> Callable[_Keywords, _Result]:
        signature = inspect.signature(function)
        *own, last = signature.parameters.values()
        shared = (
            inspect.Parameter(name, last.KEYWORD_ONLY, default=defaults.get(name), annotation=hint)
            for name, hint in options.__annotations__.items()
        )
        signature = signature.replace(parameters=[*own, *shared])

        @functools.wraps(function)
        def checked(*places: _Keywords.args, **keywords: _Keywords.kwargs) -> _Result:
            if unknown := [name for name in keywords if name not in signature.parameters]:
                name = function.__name__
                raise TypeError(f"{name}() got an unexpected keyword argument {unknown[0]!r}")
            return function(*places, **keywords)

        checked.__signature__ = signature  # type: ignore[attr-defined]
        return checked

    return decorate
