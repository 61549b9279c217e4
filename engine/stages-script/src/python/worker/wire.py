"""Values, as the engine writes them and as a script sees them."""

import base64
import math
import numbers
from collections.abc import Mapping, MappingView, Set
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal

MAX_DEPTH = 100
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
MILLISECOND = timedelta(milliseconds=1)


class ListMap(dict):
    """A map that can also be read by index, further down the pipeline."""

    def copy(self):
        return ListMap(self)


class Long(int):
    """A whole number that is a LONG however small it is."""


class Zoned(datetime):
    """Until it is changed, it goes back with its zone's name and its nanoseconds."""

    wire = None


class Verbatim:
    """What goes back as it came, such as a typed null."""

    def __init__(self, wire):
        self.wire = wire

    def __repr__(self):
        return "_".join(self.wire[:2])


class FileRef(Verbatim):
    """A whole file. `open` takes it."""

    def __fspath__(self):
        return self.wire[1]

    def getInputStream(self):
        return InputStream(open(self, "rb"))


class InputStream:
    """Java's, which gives a byte at a time and then -1."""

    def __init__(self, file):
        self._file = file
        self.close = file.close

    def read(self, buffer=None):
        if buffer is not None:
            return self._file.readinto(buffer) or -1
        return ord(self._file.read(1) or b"\0") if self._file.peek(1) else -1


def millis_of(moment):
    """One without a zone is in the pipeline's."""
    return ((moment if moment.utcoffset() is not None else moment.astimezone()) - EPOCH) // MILLISECOND


def moment_of(wire, kind=datetime):
    try:
        moment = (EPOCH + int(wire[1]) * MILLISECOND).astimezone()
    except (OverflowError, ValueError):
        return Verbatim(wire)
    return kind.combine(moment.date(), moment.timetz())


def _zoned(wire):
    try:
        moment = (EPOCH + wire[2] * MILLISECOND).astimezone(timezone(timedelta(seconds=wire[3])))
    except (OverflowError, ValueError):
        return Verbatim(wire)
    zoned = Zoned.combine(moment.date(), moment.timetz())
    zoned.wire = wire
    return zoned


def _items(wires):
    return [DECODERS[wire[0]](wire) if type(wire) is list else wire for wire in wires]


DECODERS = {
    "NULL": lambda wire: None,
    "MAP": lambda wire: dict(zip(wire[1::2], _items(wire[2::2]))),
    "LIST_MAP": lambda wire: ListMap(zip(wire[1::2], _items(wire[2::2]))),
    "LIST": lambda wire: _items(wire[1:]),
    "CHAR": lambda wire: wire[1],
    "DECIMAL": lambda wire: Decimal(wire[1]),
    "BYTE_ARRAY": lambda wire: base64.b64decode(wire[1]),
    "ZONED_DATETIME": _zoned,
    "FILE_REF": FileRef,
    **dict.fromkeys(["BYTE", "SHORT", "LONG"], lambda wire: int(wire[1])),
    **dict.fromkeys(["FLOAT", "DOUBLE"], lambda wire: float(wire[1])),
    **dict.fromkeys(["DATE", "TIME", "DATETIME"], moment_of),
}


def decode(wire):
    return _items([wire])[0]


def encode(value, depth=0):
    if value is None or isinstance(value, (str, bool)):
        return value
    if isinstance(value, int):
        return value if abs(value) < 1 << 63 and not isinstance(value, Long) else ["LONG", int.__repr__(value)]
    if isinstance(value, float):
        return value if math.isfinite(value) else ["FRACTION", float.__repr__(value)]
    if depth > MAX_DEPTH:
        raise ValueError(f"the record holds itself, or is nested more than {MAX_DEPTH} deep")
    if isinstance(value, (dict, Mapping)):
        wire = ["LIST_MAP" if isinstance(value, ListMap) else "MAP"]
        for name, item in value.items():
            wire += str(name), item if type(item) is str else encode(item, depth + 1)
        return wire
    if isinstance(value, (list, tuple, range, Set, MappingView)):
        return ["LIST", *[encode(item, depth + 1) for item in value]]
    return _encode_other(value)


def _encode_other(value):
    if isinstance(value, Verbatim):
        return value.wire
    if isinstance(value, Zoned):
        return value.wire or ["ZONED_DATETIME", (value if value.tzinfo else value.astimezone()).isoformat()]
    if isinstance(value, datetime):
        return ["DATETIME", str(millis_of(value))]
    if isinstance(value, date):
        return ["DATE", str(millis_of(datetime.combine(value, time())))]
    if isinstance(value, time):
        return ["TIME", str(millis_of(datetime.combine(EPOCH.date(), value)))]
    if isinstance(value, Decimal):
        return ["DECIMAL", str(value)]
    if isinstance(value, (bytes, bytearray, memoryview)):
        return ["BYTE_ARRAY", base64.b64encode(value).decode()]
    # Such as NumPy's.
    if isinstance(value, numbers.Real):
        return encode(int(value) if isinstance(value, numbers.Integral) else float(value))
    return str(value)
