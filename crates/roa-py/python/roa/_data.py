"""Arrays, pairs and data frames, brought to the few forms that the compiled part reads."""

import csv
import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._native import Error

Floats: TypeAlias = NDArray[np.float64]
Columns: TypeAlias = list[tuple[str, Any]]
# A path; or a name with CSV text, with headed columns, or with times and each state's column.
Given: TypeAlias = (
    str
    | tuple[str, bytes]
    | tuple[str, Sequence[tuple[str, Floats | None]]]
    | tuple[str, Floats, list[Floats]]
)


def floats(values: Any, name: str) -> Floats:
    """Contiguous doubles, copied only if need be. Masked values become NaN."""
    try:
        array = np.asanyarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its type is {array.dtype}")
        if type(array) is not np.ndarray:
            array = np.ma.filled(array.astype(np.float64), np.nan)
        return np.asarray(array if array.flags.aligned else array.copy(), np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise Error(f"{name} must be an array of real numbers: {error}") from None


def whole(value: int, name: str) -> int:
    """A count or a seed, which the compiled part holds in 64 bits."""
    if not 0 <= value < 2**64:
        raise Error(f"{name} must be from 0 to 2**64 - 1, not {value}")
    return value


def columns(table: Any) -> Columns | None:
    """The headed columns of a data frame, a mapping or a record array, if it is one."""
    if isinstance(table, np.ndarray):
        return [(name, table[name]) for name in table.dtype.names] if table.dtype.names else None
    if isinstance(table, Mapping) or hasattr(table, "columns") and hasattr(table, "items"):
        pairs = table.items()
    elif hasattr(table, "columns"):
        names = getattr(table, "column_names", table.columns)
        pairs = [(name, table[name]) for name in names]
    else:
        return None
    # pandas numbers the columns that have no names.
    return [("" if isinstance(name, int) else str(name), values) for name, values in pairs]


def points(table: Any) -> tuple[Given, tuple[int, ...]] | None:
    """Named states as a table, with the shape that they broadcast to, if they are named."""
    # A row of a data frame is a series whose labels are the names.
    labels = table.keys() if hasattr(table, "iloc") and table.ndim == 1 else ()
    if isinstance(next(iter(labels), None), str):
        table = dict(table)
    if (headed := columns(table)) is None:
        return None
    # The index, labels and dates keep their places, so that columns are numbered as in a log.
    if any(header for header, _ in headed):
        headed = _index(table) + headed
    arrays = [(header, _numbers(values)) for header, values in headed]
    try:
        shape = np.broadcast_shapes(*(values.shape for _, values in arrays if values is not None))
    except ValueError as error:
        raise Error(f"points: {error}") from None
    flat = [
        (header, None if values is None else np.broadcast_to(values, shape).ravel())
        for header, values in arrays
    ]
    return ("points", flat), shape


def logs(data: Any, name: str = "data") -> Iterator[Given]:
    """Every log in `data`, which may be one, or any nesting of lists of them."""
    if isinstance(data, Mapping) and data and all(map(_is_named_run, data.values())):
        for key, run in data.items():
            yield from logs(run, f"{name}[{key!r}]")
    elif (given := _recognise(data, name)) is not None:
        yield given
    elif not isinstance(data, Iterable) or isinstance(data, bytes):
        raise Error(
            f"{name} must be a path, an array, a pair (t, x), a data frame or a list of them"
        )
    elif _is_pair(data):
        times, runs = data
        for index, run in enumerate(runs):
            yield _samples(times, run, f"{name}[1][{index}]")
    elif _axes(items := data if isinstance(data, np.ndarray) else list(data)) in (1, 2):
        yield name, [("", column) for column in _along_longer_side(items, name)]
    else:
        for index, item in enumerate(items):
            yield from logs(item, f"{name}[{index}]")


def marked(data: Any, failed: Any) -> tuple[list[Given], list[Given]]:
    """The logs in `data`, and those in `failed`. Either may be None."""
    plain = [] if data is None else list(logs(data))
    return plain, [] if failed is None else list(logs(failed, "failed"))


def paths(data: Any, name: str = "data") -> list[str]:
    """The logs in `data`, all of which must be files or folders."""
    found = list(logs(data, name))
    names = [log for log in found if isinstance(log, str)]
    if len(names) < len(found) or not names and name == "data":
        raise Error(f"{name} must be the paths of logs; save other runs as CSV first")
    return names


def answer(run: Any, name: str) -> Given | None:
    """What a simulator returned for one experiment. None is a failure."""
    if run is None:
        return None
    if (given := _recognise(run, name)) is not None:
        return given
    if _axes(run) != 2:
        raise Error(
            f"{name} must be a pair (t, x), a data frame, or an array with a row of the time and "
            f"the states for each sample, not this {type(run).__name__}"
        )
    rows = floats(run, name)
    return _samples(rows[:, 0], rows[:, 1:], f"{name}, whose first column is the time")


def _recognise(run: Any, name: str) -> Given | None:
    """One run, in any form but a bare array."""
    if isinstance(run, str | os.PathLike):
        return os.fsdecode(run)
    if isinstance(run, Mapping) and {"t", "y", "success"} <= run.keys():
        # The result of SciPy's solve_ivp, whose `y` holds every state.
        return _samples(run["t"], np.transpose(run["y"]), name)
    if hasattr(run, "to_frame"):
        run = run.to_frame()
    if (headed := columns(run)) is not None:
        return _table(_index(run) + headed, name)
    if _is_pair(run) and (headed := columns(run[1])) and any(header for header, _ in headed):
        return _table([("time", run[0]), *headed], name)
    if _is_pair(run) and _axes(run[1]) in (1, 2):
        return _samples(run[0], run[1], name)
    return None


def _numbers(values: Any) -> Floats | None:
    try:
        return floats(values, "a column")
    except Error:
        return None


def _is_timed(values: Any) -> bool:
    """Whether these are dates or durations."""
    return getattr(getattr(values, "dtype", None), "kind", None) in ("m", "M")


def _seconds(times: Any) -> Any:
    """Durations in seconds, and dates in seconds from the first. Anything else stays as it is."""
    if not _is_timed(times):
        return times
    array = np.asarray(times, "datetime64[ns]" if hasattr(times.dtype, "tz") else None)
    if array.dtype.kind == "M":
        # Months differ in length, which only days show.
        if np.datetime_data(array.dtype)[0] in ("Y", "M"):
            array = array.astype("datetime64[D]")
        array = array - array[np.isnat(array).argmin()] if array.size else array - array
    unit, _ = np.datetime_data(array.dtype)
    if unit in ("Y", "M"):
        array = array.astype("timedelta64[s]")
    elif unit in ("fs", "as"):
        # NumPy cannot count a second in these.
        return array / np.timedelta64(1, "ns") / 1e9
    return array / np.timedelta64(1, "s")


def _axes(values: Any) -> int:
    """The axes of an array or nested list of numbers, by its first items. Anything else has -1."""
    if isinstance(values, list | tuple):
        inner = _axes(values[0]) if values else -1
        return inner + 1 if inner >= 0 else -1
    if isinstance(values, int | float):
        return 0
    if hasattr(values, "iloc") and values.ndim == 1 and values.index.dtype.kind in "fmM":
        # A series against time is a run, and not a column.
        return -1
    kind = getattr(getattr(values, "dtype", None), "kind", "f")
    is_numeric = hasattr(values, "ndim") and kind in "biufc"
    return int(values.ndim) if is_numeric else -1


def _is_pair(run: Any) -> bool:
    if not (isinstance(run, tuple | list) and len(run) == 2):
        return False
    return _axes(run[0]) == 1 or _is_timed(run[0]) and run[0].ndim == 1


def _is_named_run(value: Any) -> bool:
    return isinstance(value, tuple) and _is_pair(value) or columns(value) is not None


def _along_longer_side(values: Any, name: str) -> list[Floats]:
    array = np.atleast_2d(floats(values, name))
    return list(array if array.shape[1] > array.shape[0] else array.T)


def _samples(times: Any, states: Any, name: str) -> Given:
    times, states = floats(_seconds(times), f"t in {name}"), floats(states, f"x in {name}")
    if states.ndim == 1:
        states = states[:, None]
    if states.ndim != 2 or len(times) not in states.shape:
        raise Error(f"{name}: there are {len(times)} times, and x has the shape {states.shape}")
    return name, times, list(states.T if len(states) == len(times) else states)


def _index(frame: Any) -> Columns:
    """A pandas index, which may be the time, unless it only numbers the rows."""
    index = getattr(frame, "index", None)
    if index is None or not hasattr(index, "nlevels"):
        return []
    levels = map(index.get_level_values, range(index.nlevels))
    kept = (level for level in levels if level.name is not None or level.dtype.kind in "fmM")
    return [
        (str(level.name or "index"), level) for level in kept if level.name not in frame.columns
    ]


def _table(headed: Columns, name: str) -> Given:
    arrays = [_column(*column, name) for pair in headed for column in _spread(*pair)]
    if all(values.dtype == np.float64 for _, values in arrays):
        return name, arrays
    if len({len(values) for _, values in arrays}) > 1:
        raise Error(f"{name}: the columns differ in length")
    # Dates and other text mean what they would in a log.
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header for header, _ in arrays)
    cells = ([cell if cell == cell else "" for cell in values.tolist()] for _, values in arrays)
    writer.writerows(zip(*cells, strict=True))
    return name, text.getvalue().encode()


def _spread(header: str, values: Any) -> Columns:
    """A matrix `x` as the columns `x(1)`, `x(2)` and so on, as in a file."""
    if not (isinstance(values, np.ndarray) and values.ndim == 2):
        return [(header, values)]
    parts = values if values.shape[1] > values.shape[0] else values.T
    return [(f"{header}({at})" if len(parts) > 1 else header, x) for at, x in enumerate(parts, 1)]


def _column(header: str, values: Any, name: str) -> tuple[str, NDArray[Any]]:
    """A column as numbers where it can be, and otherwise as text."""
    if getattr(getattr(values, "dtype", None), "tz", None) is not None:
        values = np.asarray(values, "datetime64[ns]")
    array = np.asanyarray(values)
    if array.ndim != 1:
        raise Error(f"{name}: column {header!r} must have one axis, not the shape {array.shape}")
    if array.dtype.kind == "m":
        return f"{header.split('[')[0]} [s]", _seconds(array)
    if array.dtype.kind == "M":
        return header, np.where(np.isnat(array), "", np.datetime_as_string(array))
    try:
        return header, floats(array, header)
    except Error:
        return header, array
