"""Python 2's meanings of operators, methods and built-ins."""

import codecs
import functools
import io
import numbers
import operator
from collections.abc import Iterator, Mapping
from datetime import datetime
from decimal import ROUND_HALF_UP, Context, Decimal

from .. import wire

# The codecs that turn bytes into bytes.
TRANSFORMS = {"base64", "hex", "zlib", "bz2"}


class Bytes(str):
    """A string that is known to hold bytes."""


def as_text(value):
    return Bytes(value, "latin-1") if isinstance(value, (bytes, bytearray)) else value


def as_bytes(value):
    if not isinstance(value, str):
        return value
    return value.encode("latin-1" if not value or max(value) <= "\xff" else "utf-8")


class long(wire.Long):
    """Arithmetic on it gives another, so that a LONG field's type does not depend on its size."""


def _keep_long(name):
    operation = getattr(int, name)

    def method(*operands):
        result = operation(*operands)
        return long(result) if type(result) is int else result

    setattr(long, name, method)


for _name in "add sub mul floordiv mod pow lshift rshift and or xor".split():
    _keep_long(f"__{_name}__")
    _keep_long(f"__r{_name}__")
for _name in "neg pos abs invert".split():
    _keep_long(f"__{_name}__")


class JavaDate(datetime):
    """Jython's scripts got a `java.util.Date`."""

    getTime = lambda self: long(wire.millis_of(self))
    before, after = datetime.__lt__, datetime.__gt__

    def __str__(self):
        return self.strftime("%a %b %d %H:%M:%S %Z %Y")

    toString = __str__


def divide(left, right):
    return left // right if isinstance(left, int) and isinstance(right, int) else left / right


class Divisor:
    """Stands on the right of `/=`, whose left must be evaluated only once."""

    def __init__(self, right):
        self.right = right

    def __rtruediv__(self, left):
        return divide(left, self.right)


def _rank(value):
    """None comes first, then numbers, and then the other types by name."""
    if value is None or isinstance(value, numbers.Number):
        return (value is not None, "")
    return (2, "str" if isinstance(value, str) else type(value).__name__)


def cmp(left, right):
    try:
        return (left > right) - (left < right)
    except TypeError:
        if _rank(left) != _rank(right) or left is None:
            return cmp(_rank(left), _rank(right))
        if isinstance(left, (list, tuple)):
            return next(filter(None, map(cmp, left, right)), cmp(len(left), len(right)))
        raise


def _ordering(holds):
    def compare(left, right):
        try:
            return holds(left.value, right.value)
        except TypeError:
            return holds(cmp(left.value, right.value), 0)

    return compare


class Ordered:
    """Stands on each side of `<` and its like, since any two values had an order."""

    def __init__(self, value):
        self.value = value

    __lt__, __le__, __gt__, __ge__ = map(_ordering, [operator.lt, operator.le, operator.gt, operator.ge])


def _sort_key(compare, key):
    comparable = functools.cmp_to_key(compare or cmp)
    return (lambda item: comparable(key(item))) if key else comparable


def _sorted(items, cmp=None, key=None, reverse=False):
    return sorted(items, key=_sort_key(cmp, key), reverse=reverse)


def _sort(items, cmp=None, key=None, reverse=False):
    items.sort(key=_sort_key(cmp, key), reverse=reverse)


def _encode(text, encoding="ascii", errors="strict"):
    if encoding in TRANSFORMS:
        return as_text(codecs.encode(as_bytes(text), encoding))
    return as_text(text.encode(encoding, errors))


def _decode(text, encoding="ascii", errors="strict"):
    if encoding in TRANSFORMS:
        return as_text(codecs.decode(as_bytes(text), encoding))
    return as_bytes(text).decode(encoding, errors)


# For each name, the type that had it and what it did.
METHODS = {
    "has_key": (Mapping, lambda it, key: key in it),
    "keys": (Mapping, lambda it: list(it.keys())),
    "values": (Mapping, lambda it: list(it.values())),
    "items": (Mapping, lambda it: list(it.items())),
    "iterkeys": (Mapping, lambda it: iter(it.keys())),
    "itervalues": (Mapping, lambda it: iter(it.values())),
    "iteritems": (Mapping, lambda it: iter(it.items())),
    "viewkeys": (Mapping, lambda it: it.keys()),
    "viewvalues": (Mapping, lambda it: it.values()),
    "viewitems": (Mapping, lambda it: it.items()),
    "next": (Iterator, next),
    "sort": (list, _sort),
    "encode": (str, _encode),
    "decode": (str, _decode),
    "tostring": (bytes, as_text),
}
ATTRIBUTES = {"message", *METHODS}


def attribute(owner, name):
    if name == "message":
        if isinstance(owner, BaseException) and not hasattr(owner, name):
            return owner.args[0] if len(owner.args) == 1 else ""
    elif isinstance(owner, METHODS[name][0]):
        return functools.partial(METHODS[name][1], owner)
    return getattr(owner, name)


def _text(value="", *encoding, **named):
    if encoding or named:
        return _decode(value, *encoding, **named)
    if isinstance(value, float):
        digits = "%.12g" % value
        return digits + ".0" if digits.lstrip("-").isdigit() else digits
    return str(as_text(value))


def _type(*values):
    kind = type(*values)
    return {wire.ListMap: dict, Bytes: str}.get(kind, kind)


def as_called(called):
    """The script may have given the name `str` or `type` to something of its own."""
    return _text if called is str else _type if called is type else called


def print_to(file):
    return functools.partial(print, file=file)


def unpacking(function):
    return lambda items: function(*items)


def exception(kind, value=(), trace=None):
    if not isinstance(value, BaseException):
        value = kind(*value) if isinstance(value, tuple) else kind(value)
    return value.with_traceback(trace) if trace else value


def _round(number, digits=0):
    """A half goes away from zero, and the result is a float."""
    exact = Decimal(float(number))
    if exact.is_finite():
        exact = exact.quantize(Decimal(1).scaleb(-digits), ROUND_HALF_UP, Context(prec=400))
    return float(exact)


def _filter(holds, items):
    kept = list(filter(holds, items))
    return "".join(kept) if isinstance(items, str) else tuple(kept) if isinstance(items, tuple) else kept


class File(io.TextIOWrapper):
    def read(self, size=-1):
        return Bytes(super().read(size))

    def readline(self, size=-1):
        return Bytes(super().readline(size))

    def write(self, text):
        return super().write(as_text(as_bytes(text)))


def _open(name, mode="r", buffering=-1):
    binary = "".join(letter for letter in mode if letter not in "btU") or "r"
    return File(open(name, binary + "b"), "latin-1", newline=None if "U" in mode else "\n", write_through=True)


BUILTINS = {
    "basestring": str,
    "bytes": str,
    "unicode": str,
    "long": long,
    "unichr": chr,
    "xrange": range,
    "StandardError": Exception,
    "cmp": cmp,
    "file": _open,
    "open": _open,
    "filter": _filter,
    "round": _round,
    "sorted": _sorted,
    "reduce": functools.reduce,
    "reload": lambda module: module,
    "apply": lambda function, values=(), named=None: function(*values, **named or {}),
    "map": lambda function, *lists: list(map(function, *lists)),
    "max": lambda *items, key=None: max(*items, key=_sort_key(None, key)),
    "min": lambda *items, key=None: min(*items, key=_sort_key(None, key)),
    "range": lambda *bounds: list(range(*bounds)),
    "zip": lambda *lists: list(zip(*lists)),
}
