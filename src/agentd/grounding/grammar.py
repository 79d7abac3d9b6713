"""A grammar whose sentences are the marks on one frame, and "none"."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from agentd.inference.gbnf import literal
from agentd.perception.observation import Kind, Mark

NONE = "none"
MAX_LABEL_CHARACTERS = 48
# Quotes would end a quotation in a prompt. With angle brackets a model could answer with a control token.
_HARMLESS = str.maketrans({'"': "'", "\\": "/", "<": "(", ">": ")"})


def plain(text: str, limit: int = MAX_LABEL_CHARACTERS) -> str:
    """Any text as one short printable line that can stand between double quotes."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(printable.translate(_HARMLESS).split())[:limit].rstrip()


def wording(mark: Mark) -> str:
    """What a model calls the mark: never empty, and never the word for no mark."""
    label = plain(mark.text) or ("close X" if mark.kind is Kind.CLOSE else mark.kind.value)
    return f"'{label}'" if label == NONE else label


@dataclass(frozen=True)
class MarkGrammar:
    marks: Mapping[str, Mark]
    """By the sentence that names them."""

    @classmethod
    def by_number(cls, marks: Sequence[Mark]) -> "MarkGrammar":
        return cls({str(mark.id): mark for mark in marks})

    @classmethod
    def by_label(cls, marks: Sequence[Mark]) -> "MarkGrammar":
        """A repeated label names the first mark that has it."""
        named: dict[str, Mark] = {}
        for mark in marks:
            named.setdefault(wording(mark), mark)
        return cls(named)

    @property
    def sentences(self) -> tuple[str, ...]:
        return (*self.marks, NONE)

    @property
    def gbnf(self) -> str:
        return "root ::= " + " | ".join(literal(sentence) for sentence in self.sentences) + "\n"

    @property
    def max_tokens(self) -> int:
        """Enough for any sentence and its end, since a token holds at least one byte."""
        return max(len(sentence.encode()) for sentence in self.sentences) + 1

    def mark(self, sentence: str) -> Mark | None:
        return self.marks.get(sentence)
