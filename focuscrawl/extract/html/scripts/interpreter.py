"""Works out what plain scripts write, open and call, by partial evaluation of their syntax trees.

A stranger's code never reaches a real engine outside the browser's sandbox. This one knows the
variables, conditions, loops and functions that pagers are made of. Everything else gives `UNKNOWN`,
and a branch on an unknown condition is left out, so that it errs by finding too little.
"""

import re
from collections import ChainMap
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import tree_sitter_javascript
from tree_sitter import Language, Parser

from focuscrawl.core.limits import MAX_SCRIPT_STEPS
from focuscrawl.extract.html.scripts import values
from focuscrawl.extract.html.scripts.values import UNKNOWN, attempt, binary, text, truth

_PARSER = Parser(Language(tree_sitter_javascript.language()))
_ESCAPE = re.compile(r"\\(?:u([0-9a-cA-Ce-fE-F][0-9a-fA-F]{3})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_WRITERS = ("write", "writeln", "html", "append", "prepend", "insertAdjacentHTML")
_ON_LOAD = ("$", "jQuery", "ready")
_CHARACTERS_PER_STEP = 100

Node = Any  # of tree-sitter, whose fields are all optional
Scope = ChainMap[str, Any]


class _Function(NamedTuple):
    node: Node
    scope: Scope


class _Jump(Exception):
    """A `break`, `continue` or `return` with its value, or the end of all evaluation."""


class Effects(NamedTuple):
    """What a piece of code has done."""

    written: list[str]  # markup
    opened: list[str]  # addresses
    calls: list[tuple[str, list[Any]]]  # of functions that the page does not define


class Interpreter:
    """Evaluates the code of one page. `declaring` gives, once, the script that defines a name."""

    def __init__(self, url: str, declaring: Callable[[str], str | None]) -> None:
        self._declaring = declaring
        self._steps = MAX_SCRIPT_STEPS
        self._effects = Effects([], [], [])
        parts = urlsplit(url)
        self._location = {
            "href": url,
            "protocol": f"{parts.scheme}:",
            "host": parts.netloc,
            "origin": f"{parts.scheme}://{parts.netloc}",
            "pathname": parts.path,
            "search": parts.query and f"?{parts.query}",
        }
        self._window: dict[str, Any] = {"location": self._location, "undefined": None}
        self._window |= dict.fromkeys(("window", "self", "top", "parent", "document"), self._window)

    def run(self, code: str, this: Any = UNKNOWN) -> Effects:
        outer, self._effects = self._effects, Effects([], [], [])
        self._window["this"] = this
        with suppress(_Jump, RecursionError):
            self._spend(10 * len(code))  # for the parse
            self._block(_parsed(code), ChainMap(self._window))
        effects, self._effects = self._effects, outer
        return effects

    def _value(self, node: Node, scope: Scope) -> Any:
        if node is None:
            return None
        self._spend(node.end_byte - node.start_byte)
        is_broken = node.has_error and node.type != "statement_block"
        rule = None if is_broken else _RULES.get(node.type)
        value = rule(self, node, scope) if rule else UNKNOWN
        if isinstance(value, str):
            self._spend(len(value))
        return value

    def _spend(self, characters: int = 0) -> None:
        """Take a step. A long text or piece of code takes several, so that memory is bound too."""
        self._steps -= 1 + characters // _CHARACTERS_PER_STEP
        if self._steps < 0:
            raise _Jump("stop")

    def _text(self, value: Any) -> str:
        self._spend(len(written := text(value)))
        return written

    def _field(self, node: Node, name: str, scope: Scope) -> Any:
        return self._value(node.child_by_field_name(name), scope)

    def _each(self, node: Node, scope: Scope) -> list[Any]:
        return [self._value(child, scope) for child in node.named_children if not child.is_extra]

    def _last(self, node: Node, scope: Scope) -> Any:
        return [None, *self._each(node, scope)][-1]

    def _block(self, node: Node, scope: Scope) -> None:
        for child in node.named_children:
            if child.type == "function_declaration":
                scope[_source(child, "name")] = _Function(child, scope)
        self._each(node, scope)

    def _declare(self, node: Node, scope: Scope) -> None:
        scope[_source(node, "name")] = self._field(node, "value", scope)

    def _if(self, node: Node, scope: Scope) -> Any:
        holds = truth(self._field(node, "condition", scope))
        if holds is None:
            return UNKNOWN
        return self._field(node, "consequence" if holds else "alternative", scope)

    def _loop(self, node: Node, scope: Scope) -> None:
        self._field(node, "initializer", scope)
        while truth(self._field(node, "condition", scope)):
            try:
                self._field(node, "body", scope)
            except _Jump as jump:
                if jump.args[0] == "break":
                    break
                if jump.args[0] != "continue":
                    raise
            self._field(node, "increment", scope)

    def _jump(self, node: Node, scope: Scope) -> None:
        raise _Jump(node.type.removesuffix("_statement"), self._last(node, scope))

    def _name(self, node: Node, scope: Scope) -> Any:
        name = _source(node)
        if name not in scope and (code := self._declaring(name)):
            this = self._window["this"]
            self.run(code)
            self._window["this"] = this
        return scope.get(name, UNKNOWN)

    def _template(self, node: Node, scope: Scope) -> str:
        return "".join(
            self._text(self._last(part, scope))
            if part.named_child_count
            else _unescaped(_source(part))
            for part in node.named_children
        )

    def _object(self, node: Node, scope: Scope) -> dict[str, Any]:
        pairs = (pair for pair in node.named_children if pair.type == "pair")
        return {_source(it, "key").strip("'\""): self._field(it, "value", scope) for it in pairs}

    def _new(self, node: Node, scope: Scope) -> Any:
        name = _source(node, "constructor")
        arguments = self._field(node, "arguments", scope) or []
        if name == "Array":
            return [] if len(arguments) == 1 and isinstance(arguments[0], float) else arguments
        if name in values.CLASSES:
            return attempt(values.CLASSES[name], *map(self._text, arguments))
        self._effects.calls.append((name, arguments))
        return UNKNOWN

    def _unary(self, node: Node, scope: Scope) -> Any:
        sign, value = _source(node, "operator"), self._field(node, "argument", scope)
        if sign == "!":
            return UNKNOWN if truth(value) is None else not truth(value)
        return binary("*", value, f"{sign}1")

    def _binary(self, node: Node, scope: Scope) -> Any:
        sign, left = _source(node, "operator"), self._field(node, "left", scope)
        if sign not in ("&&", "||"):
            return binary(sign, left, self._field(node, "right", scope))
        return self._field(node, "right", scope) if truth(left) is (sign == "&&") else left

    def _place(self, node: Node, scope: Scope) -> tuple[Any, str]:
        """Return what holds a variable, a property or an element, and its name there."""
        if node.type == "member_expression":
            return self._field(node, "object", scope), _source(node, "property")
        if node.type == "subscript_expression":
            return self._field(node, "object", scope), self._text(self._field(node, "index", scope))
        name = _source(node) if node.type == "identifier" else ""
        return next((it for it in scope.maps if name in it), self._window), name

    def _member(self, node: Node, scope: Scope) -> Any:
        return _read(*self._place(node, scope))

    def _assign(self, node: Node, scope: Scope) -> Any:
        sign = _source(node, "operator")[:-1]
        is_step = node.type == "update_expression"
        owner, name = self._place(
            node.child_by_field_name("argument" if is_step else "left"), scope
        )
        old, value = _read(owner, name), 1 if is_step else self._field(node, "right", scope)
        new = binary(sign, old, value) if sign else value
        if name == "innerHTML":
            self._effects.written.append(self._text(value))
        elif name == "onload":
            self._apply(value, [])
        elif old is self._location or (owner is self._location and name == "href"):
            self._effects.opened.append(text(new))
        elif owner is self._location and name == "search":
            self._effects.opened.append("?" + text(new).removeprefix("?"))
        elif isinstance(owner, dict):
            owner[name] = new
        elif isinstance(owner, list) and _is_index(name) and int(name) <= len(owner):
            owner[int(name) : int(name) + 1] = [new]
        return old if is_step and not node.children[0].type.startswith(sign) else new

    def _call(self, node: Node, scope: Scope) -> Any:
        callee = node.child_by_field_name("function")
        owner, name = self._place(callee, scope)
        is_method = callee.type in ("member_expression", "subscript_expression")
        function = _read(owner, name) if is_method else self._value(callee, scope)
        arguments = self._field(node, "arguments", scope)
        if not isinstance(arguments, list):  # a tagged template
            return UNKNOWN
        if isinstance(function, _Function):
            return self._apply(function, arguments)
        return self._call_built_in(owner, name, arguments)

    def _call_built_in(self, owner: Any, name: str, arguments: list[Any]) -> Any:
        first = arguments[0] if arguments else None
        if name in ("confirm", "prompt"):  # what asks first is an action, and no link
            raise _Jump("stop")
        if name in _WRITERS:
            self._effects.written.extend(map(self._text, arguments))
        elif owner is (self._window if name == "open" else self._location):
            self._effects.opened.extend([text(first)] * (name in ("open", "assign", "replace")))
        elif name in _ON_LOAD:
            self._apply(first, [])
        elif isinstance(owner, list) and name == "push":
            owner.extend(arguments)
        elif isinstance(owner, list) and name in ("forEach", "map"):
            return [self._apply(first, [item, n]) for n, item in enumerate(owner[:])]
        elif isinstance(first, list) and name == "each":  # jQuery's
            return [self._apply(arguments[-1], [n, item]) for n, item in enumerate(first[:])]
        elif isinstance(owner, values.SearchParams) and name in ("set", "toString"):
            self._spend(10 * len(owner["href"]))
            return attempt(owner.set, *arguments) if arguments else text(owner)
        elif name in values.FUNCTIONS:
            return attempt(values.FUNCTIONS[name], *arguments)
        elif name in values.METHODS:
            self._spend(10 * len(owner) if isinstance(owner, list) else 0)
            return attempt(values.METHODS[name], owner, *arguments)
        else:
            self._effects.calls.append((name, arguments))
        return UNKNOWN

    def _apply(self, function: Any, arguments: list[Any]) -> Any:
        if not isinstance(function, _Function):
            self._spend()
            return UNKNOWN
        listed = function.node.child_by_field_name("parameters")
        names = (
            map(_source, listed.named_children) if listed else [_source(function.node, "parameter")]
        )
        own = {name: arguments[n] if n < len(arguments) else None for n, name in enumerate(names)}
        self._spend(_CHARACTERS_PER_STEP * len(own))
        try:
            return self._field(function.node, "body", function.scope.new_child(own))
        except _Jump as jump:
            if jump.args[0] != "return":
                raise
            return jump.args[1]


@lru_cache(maxsize=16)
def _parsed(code: str) -> Node:
    """A site's pages repeat their scripts."""
    return _PARSER.parse(code.encode(errors="replace")).root_node


def _source(node: Node, field: str = "") -> str:
    node = node.child_by_field_name(field) if field else node
    return node.text.decode(errors="replace") if node else ""


def _unescaped(literal: str) -> str:
    def plain(escape: re.Match[str]) -> str:
        if number := escape[1] or escape[2]:
            return chr(int(number, 16))
        return "" if escape[3] == "\n" else " " if escape[3] in "nrt" else escape[3]

    return _ESCAPE.sub(plain, literal)


def _is_index(name: str) -> bool:
    return name.isdecimal() and len(name) < 9


def _read(owner: Any, name: str) -> Any:
    if isinstance(owner, dict):
        return owner.get(name, UNKNOWN)
    if not isinstance(owner, list | str) or values.is_unknown(owner):
        return UNKNOWN
    if _is_index(name):
        return owner[int(name)] if int(name) < len(owner) else None
    return len(owner) if name == "length" else UNKNOWN


_KINDS: dict[str, Callable[[Interpreter, Node, Scope], Any]] = {
    "statement_block": Interpreter._block,
    "variable_declaration lexical_declaration array arguments": Interpreter._each,
    "expression_statement else_clause": Interpreter._last,
    "parenthesized_expression sequence_expression": Interpreter._last,
    "variable_declarator": Interpreter._declare,
    "if_statement ternary_expression": Interpreter._if,
    "for_statement while_statement": Interpreter._loop,
    "return_statement break_statement continue_statement": Interpreter._jump,
    "try_statement labeled_statement": lambda it, node, scope: it._field(node, "body", scope),
    "identifier this undefined": Interpreter._name,
    "number": lambda _, node, __: attempt(float, _source(node)),
    "string": lambda _, node, __: _unescaped(_source(node)[1:-1]),
    "true false": lambda _, node, __: node.type == "true",
    "null": lambda *_: None,
    "template_string": Interpreter._template,
    "object": Interpreter._object,
    "function_expression arrow_function": lambda _, node, scope: _Function(node, scope),
    "new_expression": Interpreter._new,
    "unary_expression": Interpreter._unary,
    "binary_expression": Interpreter._binary,
    "member_expression subscript_expression": Interpreter._member,
    "assignment_expression augmented_assignment_expression update_expression": Interpreter._assign,
    "call_expression": Interpreter._call,
}
_RULES = {kind: rule for kinds, rule in _KINDS.items() for kind in kinds.split()}
