"""Reads GBNF, llama.cpp's notation for grammars, so that an answer can be checked without llama.cpp."""

import re
from dataclasses import dataclass

from agentd.errors import ModelError

_TOKEN = re.compile(
    r"""\s+ | \#[^\n]* | (
        [\w-]+ [ \t]* ::= | [\w-]+ | "(?:[^"\\]|\\.)*" | \[(?:[^\]\\]|\\.)*\] | \{[\d\s,]+\} | .
    )""",
    re.VERBOSE | re.DOTALL,
)
_CHARACTER = r"\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{8}|\\.|."
_RANGE = re.compile(rf"({_CHARACTER})(?:-({_CHARACTER}))?", re.DOTALL)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_COUNTS = {"?": (0, 1), "*": (0, None), "+": (1, None)}


@dataclass(frozen=True, eq=False)
class Characters:
    """Any one character in these ranges, or outside them."""

    ranges: tuple[tuple[str, str], ...]
    negated: bool = False

    def __contains__(self, character: str) -> bool:
        return any(first <= character <= last for first, last in self.ranges) != self.negated


@dataclass(frozen=True, eq=False)
class Choice:
    sequences: tuple[tuple["Node", ...], ...]


@dataclass(frozen=True)
class Repeat:
    node: "Node"
    least: int
    most: int | None


Node = Characters | Choice | Repeat | str
"""A string names a rule."""


def literal(text: str) -> str:
    """GBNF for just this text."""
    # A malformed grammar crashes llama.cpp, so nothing but letters, digits and spaces goes in unescaped.
    escaped = (c if c.isascii() and (c.isalnum() or c == " ") else f"\\U{ord(c):08X}" for c in text)
    return '"' + "".join(escaped) + '"'


def led_by(lead: str, grammar: str) -> str:
    """The same grammar, with this text before each sentence."""
    renamed = _TOKEN.sub(lambda token: re.sub(r"^root(?![\w-])", "agentd-answer", token[0]), grammar)
    return f"root ::= {literal(lead)} agentd-answer\n{renamed}\n" if lead else grammar


def parse(grammar: str) -> dict[str, Choice]:
    """The rules, by name."""
    parser = _Parser(grammar)
    try:
        return parser.rules()
    except ValueError as error:
        raise invalid(str(error), grammar) from error


def invalid(cause: str, grammar: str) -> ModelError:
    return ModelError(f"The grammar is invalid ({cause}). Correct the rules: {grammar!r:.200}")


class _Parser:
    def __init__(self, grammar: str) -> None:
        self._tokens = ["", *reversed([token for token in _TOKEN.findall(grammar) if token])]
        self._named = {"root"}

    def rules(self) -> dict[str, Choice]:
        rules = {}
        while head := self._tokens.pop():
            if not head.endswith("::="):
                raise ValueError(f"{head} is out of place")
            rules[head.removesuffix("::=").strip()] = self._choice()
        if missing := self._named - rules.keys():
            raise ValueError(f"there is no rule {min(missing)}")
        return rules

    def _choice(self) -> Choice:
        sequences: list[list[Node]] = [[]]
        while (token := self._tokens[-1]) not in ("", ")") and not token.endswith("::="):
            self._tokens.pop()
            if token == "|":
                sequences.append([])
            elif sequences[-1] and (token in _COUNTS or token.startswith("{")):
                sequences[-1][-1] = Repeat(sequences[-1][-1], *_counts(token))
            else:
                sequences[-1].append(self._item(token))
        return Choice(tuple(map(tuple, sequences)))

    def _item(self, token: str) -> Node:
        if token == "(":
            inner = self._choice()
            if self._tokens.pop() != ")":
                raise ValueError("a bracket is not closed")
            return inner
        if token == ".":
            return Characters((), negated=True)
        if len(token) > 1 and token.startswith('"'):
            letters = map(_unescape, re.findall(_CHARACTER, token[1:-1], re.DOTALL))
            return Choice((tuple(Characters(((letter, letter),)) for letter in letters),))
        if len(token) > 1 and token.startswith("["):
            pairs = _RANGE.findall(token[1:-1].removeprefix("^"))
            return Characters(tuple((_unescape(a), _unescape(b or a)) for a, b in pairs), token[1] == "^")
        if not re.fullmatch(r"[\w-]+", token):
            raise ValueError(f"{token} is out of place")
        self._named.add(token)
        return token


def _counts(token: str) -> tuple[int, int | None]:
    if token in _COUNTS:
        return _COUNTS[token]
    least, comma, most = token[1:-1].partition(",")
    return int(least), int(most) if most.strip() else None if comma else int(least)


def _unescape(written: str) -> str:
    if len(written) > 2:
        return chr(int(written[2:], 16))
    return _ESCAPES.get(written[1], written[1]) if len(written) == 2 else written
