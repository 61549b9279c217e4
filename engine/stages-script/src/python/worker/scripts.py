"""The user's scripts: compiling them, running them, and telling where they failed."""

import ast
import builtins
import importlib.util
import linecache
import sys
import traceback
import types

from .sdc import NULLS

FIELDS = ("init_script", "script", "destroy_script")


class Scripts:
    """They share one module, so that the others can use what the init script defines."""

    def __init__(self, sources, is_python_2):
        module = sys.modules["__main__"] = types.ModuleType("__main__")
        self._names = vars(module)
        self._names.update(NULLS, __builtins__=builtins)
        parse, shimmed = ast.parse, ()
        if is_python_2:
            from . import python2

            parse, shimmed = python2.parse, python2.MODULES
            python2.furnish(self._names)
        self._compiled = {}
        for field, source in sources:
            linecache.cache[field] = (len(source), None, source.splitlines(True), field)
            tree = parse(source, field)
            self._compiled[field] = compile(tree, field, "exec", dont_inherit=True)
            # A script that extends the path finds modules that we cannot.
            if not any("sys.path" in source for _, source in sources):
                _check_imports(tree.body, field, shimmed)

    def run(self, field, **names):
        if field in self._compiled:
            self._names.update(names)
            try:
                exec(self._compiled[field], self._names)
            except SystemExit as end:
                if end.code:
                    raise RuntimeError(f"sys.exit({end.code!r})").with_traceback(end.__traceback__) from None


def _check_imports(statements, field, shimmed):
    """Finds out before the run whether a module is missing that the script cannot do without."""
    for statement in statements:
        if isinstance(statement, ast.Try) and not statement.handlers:
            _check_imports(statement.body, field, shimmed)
        modules = [alias.name for alias in statement.names] if isinstance(statement, ast.Import) else []
        if isinstance(statement, ast.ImportFrom) and not statement.level:
            modules = [statement.module]
        for root in (module.partition(".")[0] for module in modules):
            if root not in shimmed and root not in sys.modules and not importlib.util.find_spec(root):
                error = ModuleNotFoundError(name=root)
                error.filename, error.lineno = field, statement.lineno
                raise error


def _place(frames):
    """The setting and the line of the first of these frames that is in a script."""
    places = ([frame.f_code.co_filename, line] for frame, line in frames)
    return next((place for place in places if place[0] in FIELDS and place[1]), None)


def place_of_frame(frame):
    return _place(traceback.walk_stack(frame))


def describe(error):
    place = _place(reversed(list(traceback.walk_tb(error.__traceback__))))
    cause, text = "script", str(error)
    if isinstance(error, MemoryError):
        cause = "memory"
    elif isinstance(error, ModuleNotFoundError) and error.name:
        cause, text = "missing", error.name
    elif isinstance(error, SyntaxError):
        text = str(error.msg)
    if not place and getattr(error, "filename", None) in FIELDS:
        place = [error.filename, getattr(error, "lineno", None) or 1]
    return {"cause": cause, "place": place, "kind": type(error).__name__, "text": text}
