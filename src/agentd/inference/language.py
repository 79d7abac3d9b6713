"""The texts that a grammar allows."""

import copy
import re
from collections.abc import Iterable, Iterator

from agentd.inference import gbnf
from agentd.inference.gbnf import Characters, Choice, Node, Repeat

MAX_FORCED_CHARACTERS = 1024

Ahead = tuple[Node, ...]
"""One way to go on. It begins with `Characters`, or is empty where a sentence ends."""


class Language:
    def __init__(self, grammar: str) -> None:
        self._grammar = grammar
        self._rules = gbnf.parse(grammar)
        self._start: Node = "root"
        self._known = {"": self._expand([(self._start,)])}

    def accepts(self, text: str) -> bool:
        return () in self._after(text)

    def begins(self, text: str) -> bool:
        """Some sentence starts with this text."""
        return bool(self._after(text))

    def finished(self, text: str) -> bool:
        """This is a sentence, and no other starts with it."""
        return self._after(text) == {()}

    def forced(self, text: str) -> str:
        """What follows this text in every sentence that starts with it."""
        rest = ""
        while len(rest) < MAX_FORCED_CHARACTERS and not self.accepts(text + rest):
            letters = self._letters(text + rest, limit=1)
            if not letters:
                break
            rest += letters[0]
        return rest

    def completion(self, text: str) -> str | None:
        """The sentence that starts with this text, where there is just one."""
        whole = text + self.forced(text)
        return whole if self.finished(whole) else None

    def sentences(self, limit: int) -> list[str] | None:
        """None where there are more than `limit`, or no end of them."""
        found: list[str] = []
        waiting = [""]
        while waiting:
            text = waiting.pop()
            letters = self._letters(text, limit - len(found) - len(waiting))
            if letters is None or len(text) > MAX_FORCED_CHARACTERS:
                return None
            found += [text] * self.accepts(text)
            waiting += [text + letter for letter in reversed(letters)]
        return found if len(found) <= limit else None

    def alternatives(self) -> Iterator["Language"]:
        """One for each choice of the first rule."""
        for sequence in self._rules["root"].sequences:
            part = copy.copy(self)
            part._start = Choice((sequence,))
            part._known = {"": self._expand([sequence])}
            yield part

    def pattern(self) -> str | None:
        """As a regular expression, which a rule that names itself cannot be."""
        try:
            return f"^{self._pattern(self._start)}$"
        except RecursionError:
            return None

    def _letters(self, text: str, limit: int) -> list[str] | None:
        """Those that can follow, unless there are more than `limit`."""
        codes: set[int] = set()
        for characters in (ahead[0] for ahead in self._after(text) if ahead):
            assert isinstance(characters, Characters)
            for first, last in characters.ranges:
                codes.update(range(ord(first), ord(last) + 1)[: limit + 1])
            if characters.negated or len(codes) > limit:
                return None
        return [chr(code) for code in sorted(codes)]

    def _after(self, text: str) -> set[Ahead]:
        read = next(length for length in range(len(text), -1, -1) if text[:length] in self._known)
        ways = self._known[text[:read]]
        for length, letter in enumerate(text[read:], read + 1):
            rests = [w[1:] for w in ways if w and isinstance(w[0], Characters) and letter in w[0]]
            ways = self._known[text[:length]] = self._expand(rests)
        return ways

    def _expand(self, starts: Iterable[Ahead]) -> set[Ahead]:
        seen: set[Ahead] = set()
        waiting = list(starts)
        # Without left recursion, reading no character cannot add more than the whole grammar.
        longest = max(map(len, waiting), default=0) + len(self._grammar)
        while waiting:
            if (ahead := waiting.pop()) in seen:
                continue
            if len(ahead) > longest:
                raise gbnf.invalid("a rule begins with itself", self._grammar)
            seen.add(ahead)
            waiting += [start + ahead[1:] for start in self._unfold(ahead[0])] if ahead else []
        return {ahead for ahead in seen if not ahead or isinstance(ahead[0], Characters)}

    def _unfold(self, node: Node) -> Iterable[Ahead]:
        match node:
            case str():
                return self._rules[node].sequences
            case Choice(sequences):
                return sequences
            case Repeat(inner, least, most):
                fewer = Repeat(inner, max(0, least - 1), None if most is None else most - 1)
                return [*([()] if least == 0 else []), *([(inner, fewer)] if most != 0 else [])]
        return []

    def _pattern(self, node: Node) -> str:
        match node:
            case str():
                return self._pattern(self._rules[node])
            case Choice(sequences):
                choices = ["".join(map(self._pattern, sequence)) for sequence in sequences]
                return f"({'|'.join(choices)})" if len(choices) > 1 else choices[0]
            case Repeat(inner, least, most):
                return f"({self._pattern(inner)}){{{least},{'' if most is None else most}}}"
            case Characters([(first, last)], False) if first == last:
                return re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", first)
            case Characters(ranges, negated):
                return f"[{'^' * negated}{_spans(ranges)}]" if ranges else "."


def _spans(ranges: tuple[tuple[str, str], ...]) -> str:
    """llama.cpp reads them as GBNF, where a backslash before a hyphen is an error that crashes Ollama."""
    hyphen = ("-", "-")
    ends = ([f"\\x{ord(c):02x}" if c in "\\^[]-" else c for c in span] for span in ranges if span != hyphen)
    return "".join("-".join(dict.fromkeys(pair)) for pair in ends) + "-" * (hyphen in ranges)
