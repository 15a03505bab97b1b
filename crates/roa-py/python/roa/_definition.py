"""What defines a simulator, so that a folder never mixes its experiments with another's.

A function's file says too much, since it holds the script around it, and in a notebook there is
none. So the parts are its code and the values that it can reach, short of installed libraries.
"""

import functools
import hashlib
import inspect
import itertools
import numbers
import os
import sys
import sysconfig
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

# Far more than a simulator's parameters, and few enough to look through in a moment.
MAX_DEPTH = 12
MAX_ITEMS = 10_000
MAX_PARTS = 1_000


def name(function: Any) -> str:
    """Without its module, which is `__main__` in a script and not when that is imported."""
    while isinstance(function, functools.partial):
        function = function.func
    named = inspect.isroutine(function) or isinstance(function, type | types.ModuleType | np.ufunc)
    return str(getattr(function if named else type(function), "__name__", ""))


def parts(function: Any) -> list[tuple[str, str]]:
    """The name and the text of each thing that the function's answers may depend on."""
    return list(itertools.islice(_parts(name(function), function, set(), 0), MAX_PARTS))


def _parts(path: str, value: Any, seen: set[int], depth: int) -> Iterator[tuple[str, str]]:
    if value is None or isinstance(value, numbers.Number | np.generic | str | bytes | os.PathLike):
        yield path, repr(value)
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield path, f"{value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    elif hasattr(type(value), "to_numpy") and depth <= MAX_DEPTH:
        # A data frame, or a column of one.
        yield from _parts(path, np.asarray(value).tolist(), set(), depth + 1)
    elif id(value) in seen or depth > MAX_DEPTH:
        return
    elif isinstance(value, list | tuple | set | frozenset):
        seen.add(id(value))
        items = (_parts("", item, seen, depth + 1) for item in list(value)[:MAX_ITEMS])
        texts = [repr(list(item)) for item in items]
        yield path, repr(texts if isinstance(value, list | tuple) else sorted(texts))
    else:
        seen.add(id(value))
        own = isinstance(value, types.FunctionType) and _is_own(value.__module__)
        yield path, _code(value.__code__) if own else name(value)
        for key, member in _members(value):
            yield from _parts(f"{path}.{key}", member, seen, depth + 1)


def _members(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, functools.partial):
        return [("func", value.func), *enumerate(value.args), *value.keywords.items()]
    if isinstance(value, types.MethodType):
        return [("self", value.__self__), ("method", value.__func__)]
    if isinstance(value, types.FunctionType):
        return _reached(value) if _is_own(value.__module__) else []
    if isinstance(value, types.ModuleType):
        return _attributes(value) if _is_own(value.__name__) else []
    if isinstance(value, type):
        return (
            [*_attributes(value), *enumerate(value.__bases__)] if _is_own(value.__module__) else []
        )
    if isinstance(value, types.SimpleNamespace) or _is_own(type(value).__module__):
        return [*_attributes(value), ("class", type(value))]
    # A library's wrapper, such as a compiled or cached function.
    return [
        (key, member) for key, member in _attributes(value) if key in ("__wrapped__", "py_func")
    ]


def _attributes(value: Any) -> list[tuple[str, Any]]:
    found = dict(getattr(value, "__dict__", {}))
    slots = getattr(type(value), "__slots__", ())
    found |= {slot: getattr(value, slot, None) for slot in slots}
    wanted = ("__call__", "__wrapped__")
    return [(key, item) for key, item in found.items() if key in wanted or not key.startswith("__")]


def _reached(function: types.FunctionType) -> list[tuple[Any, Any]]:
    code, scope = function.__code__, function.__globals__
    names = sorted({name for inner in _nested(code) for name in inner.co_names} & scope.keys())
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    return [
        *((f"default {at + 1}", value) for at, value in enumerate(function.__defaults__ or ())),
        *(function.__kwdefaults__ or {}).items(),
        *((name, cell.cell_contents) for name, cell in cells if cell != types.CellType()),
        *((name, scope[name]) for name in names),
    ]


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested(constant)


def _code(code: types.CodeType) -> str:
    """Neither comments nor the place in the file count."""
    texts = []
    for inner in _nested(code):
        constants = [item for item in inner.co_consts if not isinstance(item, types.CodeType)]
        texts.append(f"{inner.co_code!r} {inner.co_names} {list(_parts('', constants, set(), 0))}")
    return "\n".join(texts)


def _is_own(module: str | None) -> bool:
    """Whether a module is the user's, and neither Python's nor an installed package."""
    if (module or "").partition(".")[0] in sys.stdlib_module_names:
        return False
    file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
    libraries = (sysconfig.get_path("purelib"), "site-packages", "dist-packages")
    return module == "__main__" or not any(library in file for library in libraries)
