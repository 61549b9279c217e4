"""Reroutes to `runtime` what Python 3 parses, but takes differently."""

import ast

from .runtime import ATTRIBUTES
from .spelling import UNPACKED

ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
RENAMED_METHODS = {"next": "__next__", "__nonzero__": "__bool__", "__div__": "__truediv__"}


def reroute(module):
    futures = [it for it in module.body if isinstance(it, ast.ImportFrom) and it.module == "__future__"]
    floors = all(alias.name != "division" for future in futures for alias in future.names)
    return ast.fix_missing_locations(Rerouter(floors).visit(module))


def _name(name, context=ast.Load):
    return ast.Name(name, context())


def _call(function, place, *arguments):
    call = ast.Call(ast.Attribute(_name("__py2__"), function, ast.Load()), list(arguments), [])
    return ast.copy_location(call, place)


class Rerouter(ast.NodeTransformer):
    def __init__(self, floors):
        self.floors = floors

    def visit_BinOp(self, node):
        self.generic_visit(node)
        return _call("divide", node, node.left, node.right) if self.floors and isinstance(node.op, ast.Div) else node

    def visit_AugAssign(self, node):
        self.generic_visit(node)
        if self.floors and isinstance(node.op, ast.Div):
            node.value = _call("Divisor", node.value, node.value)
        return node

    def visit_Compare(self, node):
        self.generic_visit(node)
        if all(isinstance(sign, ORDERINGS) for sign in node.ops):
            node.left, *node.comparators = [_call("Ordered", it, it) for it in (node.left, *node.comparators)]
        return node

    def visit_Attribute(self, node):
        self.generic_visit(node)
        is_changed = node.attr in ATTRIBUTES and isinstance(node.ctx, ast.Load)
        return _call("attribute", node, node.value, ast.Constant(node.attr)) if is_changed else node

    def visit_Call(self, node):
        """These must stay the real classes, for `isinstance`, so only their calls are rerouted."""
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id in ("str", "unicode", "type"):
            node.func = _call("as_called", node, node.func)
        return node

    def visit_Lambda(self, node):
        self.generic_visit(node)
        return _call("unpacking", node, node) if node.args.vararg and node.args.vararg.arg == UNPACKED else node

    def visit_ExceptHandler(self, node):
        """The exception's variable outlives the clause."""
        self.generic_visit(node)
        if node.name:
            node.body.insert(0, ast.copy_location(ast.Assign([_name(node.name, ast.Store)], _name("__caught__")), node))
            node.name = "__caught__"
        return node

    def visit_ClassDef(self, node):
        self.generic_visit(node)
        for method in [it for it in node.body if isinstance(it, ast.FunctionDef) and it.name in RENAMED_METHODS]:
            alias = ast.Assign([_name(RENAMED_METHODS[method.name], ast.Store)], _name(method.name))
            node.body.append(ast.copy_location(alias, method))
        return node
