"""Runs a Python 2 script on Python 3, with each statement on the line where it was written.

`spelling` makes the text parse, `tree` reroutes what parses but has changed its meaning, and `runtime` and `modules`
hold the old meanings. As in Jython, there is one kind of string: bytes are the characters up to 255.
"""

import ast
import builtins
import warnings

from .. import wire
from . import modules, runtime, spelling, tree
from .modules import MODULES

__all__ = ["MODULES", "furnish", "parse"]


def parse(source, name):
    with warnings.catch_warnings():
        # Of escapes such as "\d", which Python 2 took without a word.
        warnings.simplefilter("ignore")
        return tree.reroute(ast.parse(spelling.respell(source), name))


def furnish(names):
    """Gives a script's module its own built-ins, so that the libraries that it imports keep Python 3's."""
    names["__builtins__"] = {**vars(builtins), **runtime.BUILTINS, "__import__": modules.import_, "__py2__": runtime}
    wire.DECODERS["LONG"] = lambda it: runtime.long(it[1])
    wire.DECODERS.update(dict.fromkeys(["DATE", "TIME", "DATETIME"], lambda it: wire.moment_of(it, runtime.JavaDate)))
