"""Rewrites what Python 3 cannot parse. No line is added or taken away."""

import re

TOKEN = re.compile(
    r"""
    (?P<blank>(?:[ \t\f]|\\\n)+|\#[^\n]*)
    | (?P<string>[uUbB]?[rR]?(?:
        "{3}(?:\\.|[^\\])*?"{3} | '{3}(?:\\.|[^\\])*?'{3} | "(?:\\.|[^\\"\n])*" | '(?:\\.|[^\\'\n])*'
    ))
    | (?P<number>0[xXbBoO][0-9a-fA-F]+[lL]?|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?[lLjJ]?)
    | (?P<name>\w+)
    | (?P<sign><>|>>|.)
    """,
    re.VERBOSE | re.DOTALL,
)
CLAUSES = {"if", "elif", "else", "for", "while", "try", "except", "finally", "with", "def", "class"}
NEW_KEYWORDS = {"async", "await", "nonlocal"}

# The last parameter of a lambda whose only one was a tuple.
UNPACKED = "__unpacked__"


class Token:
    def __init__(self, kind, text, depth):
        self.kind, self.text, self.depth = kind, text, depth


def respell(source):
    tokens = list(_tokens(source))
    has_print_function = re.search(r"^from\s+__future__\s+import\b[^#]*?\bprint_function", source, re.MULTILINE)
    for statement in _statements(tokens):
        _respell_words(statement)
        _unpack_lambdas(statement)
        respell_statement = STATEMENTS.get(statement[0].text)
        if respell_statement and not (has_print_function and statement[0].text == "print"):
            respell_statement(statement[0], statement[1:])
    return "".join(token.text for token in tokens)


def _tokens(source):
    """A bracket has the depth of what is round it."""
    depth = 0
    for match in TOKEN.finditer(source):
        text = match.group()
        if match.lastgroup == "blank" and source[match.start() - 1 : match.start()] in ("", "\n"):
            text = text.expandtabs(8)
        depth -= text in (")", "]", "}")
        yield Token("blank" if text == "\n" and depth > 0 else match.lastgroup, text, depth)
        depth += text in ("(", "[", "{")


def _statements(tokens):
    """The tokens of each simple statement, and of each clause up to its colon."""
    statement = []
    for token in (token for token in tokens if token.kind != "blank"):
        ends_clause = token.text == ":" and statement and statement[0].text in CLAUSES
        if token.depth > 0 or not (ends_clause or token.text in ("\n", ";")):
            statement.append(token)
        elif statement:
            yield statement
            statement = []
    if statement:
        yield statement


def _respell_words(statement):
    is_quoting = False
    for token in statement:
        if token.kind == "string":
            token.text = _string(token.text)
        elif token.kind == "number":
            digits = re.sub(r"^0(?=\d+$)", "0o", token.text.rstrip("lL"))
            token.text = f"__py2__.long({digits})" if token.text[-1] in "lL" else digits
        elif token.text == "<>":
            token.text = "!="
        elif token.text == "`":
            token.text, is_quoting = ")" if is_quoting else " repr(", not is_quoting
        elif token.text in NEW_KEYWORDS:
            token.text += "_"


def _string(text):
    body = text.lstrip("uUbBrR")
    prefix = text[: -len(body)].lower()
    if "r" in prefix:
        return "r" + body
    if "u" in prefix:
        return body
    # Only in a unicode literal were these escapes.
    return re.sub(r"\\(.)", lambda it: "\\" * (it[1] in "uUN") + it[0], body, flags=re.DOTALL)


def _unpack_lambdas(statement):
    """`lambda (key, value): ...`, which `tree` finishes."""
    for at, token in enumerate(statement[:-1]):
        if token.text == "lambda" and statement[at + 1].text == "(":
            inner = statement[at + 2 :]
            end = next((end for end, it in enumerate(inner) if it.depth == token.depth), len(inner))
            if [it.text for it in inner[end + 1 : end + 2]] == [":"]:
                is_tuple = _outermost(inner[:end], ",", token.depth + 1)
                statement[at + 1].text, inner[end].text = " ", f", *{UNPACKED}" if is_tuple else ""


def _outermost(tokens, text, depth=0):
    return [token for token in tokens if token.text == text and token.depth == depth]


def _is_call(rest):
    return rest and rest[0].text == "(" and all(token.depth > 0 for token in rest[1:-1]) and rest[-1].text == ")"


def _print(keyword, rest):
    if _is_call(rest):
        return
    last, commas = rest[-1] if rest else keyword, _outermost(rest, ",")
    closing = ' end=" ")' if last in commas else ")"
    if rest and rest[0].text == ">>":
        keyword.text, rest[0].text = "__py2__.print_to(", ""
        if commas:
            commas[0].text = ")("
        else:
            closing = ")()"
    else:
        keyword.text = "print("
    last.text += closing


def _exec(keyword, rest):
    if rest and not _is_call(rest):
        keyword.text = "exec("
        for token in _outermost(rest, "in")[:1]:
            token.text = ","
        rest[-1].text += ")"


def _except(_, rest):
    for comma in _outermost(rest, ",")[:1]:
        comma.text = " as "


def _raise(keyword, rest):
    if _outermost(rest, ","):
        keyword.text = "raise __py2__.exception("
        rest[-1].text += ")"


STATEMENTS = {"print": _print, "exec": _exec, "except": _except, "raise": _raise}
