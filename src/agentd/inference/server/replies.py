"""A chat completion, and the probabilities that can be worked out from its tokens."""

import json
import math
import re
from dataclasses import dataclass

from pydantic import BaseModel, Field

from agentd.inference.gbnf import literal
from agentd.inference.language import Language

JSON_OPENING = re.compile(r'.*"answer"\s*:\s*"', re.DOTALL)
_JSON_STRING = re.compile(r'((?:[^"\\]|\\.)*)("?)', re.DOTALL)
LEAST_LOG = -100.0


class ListedToken(BaseModel):
    token: str = ""
    utf8: list[int] | None = Field(None, alias="bytes")
    logprob: float | None = None

    @property
    def spelling(self) -> bytes:
        return bytes(code % 256 for code in self.utf8) if self.utf8 else self.token.encode(errors="replace")

    @property
    def log(self) -> float:
        """JSON has no minus infinity, so servers write null or a huge number."""
        return LEAST_LOG if self.logprob is None else min(0.0, max(LEAST_LOG, self.logprob))


class WrittenToken(ListedToken):
    top_logprobs: list[ListedToken] = []


class _WrittenTokens(BaseModel):
    content: list[WrittenToken] | None = None


class _Message(BaseModel):
    content: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None
    logprobs: _WrittenTokens | None = None


class _Usage(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class Completion(BaseModel):
    model: str | None = None
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None

    @property
    def text(self) -> str:
        return self.choices[0].message.content or ""

    @property
    def thinks(self) -> bool:
        message = self.choices[0].message
        thoughts = message.reasoning or message.reasoning_content or ""
        return bool(thoughts.strip()) or self.text.lstrip().startswith("<think>")

    @property
    def tokens(self) -> int:
        """Of the question and the answer."""
        return self.usage.prompt_tokens + self.usage.completion_tokens if self.usage else 0

    @property
    def stopped(self) -> bool:
        """The model ended it, and no limit or filter."""
        return self.choices[0].finish_reason in ("stop", None)

    @property
    def steps(self) -> list[WrittenToken]:
        return (logprobs.content or []) if (logprobs := self.choices[0].logprobs) else []

    @property
    def spelling(self) -> str:
        return _text(b"".join(step.spelling for step in self.steps))


@dataclass(frozen=True)
class Odds:
    """A server lists the likeliest tokens at each step, allowed or not. This weighs the allowed ones."""

    steps: list[WrittenToken]
    language: Language
    opening: str
    """What the tokens spell before the answer."""
    quoted: bool
    """The answer is a JSON string."""

    def share(self, sentence: str) -> float:
        """Its probability among the allowed ones, up to where it parts from the answer that was given."""
        wanted, share, written = Language(f"root ::= {literal(sentence)}"), 1.0, b""
        for step in self.steps:
            before, written = written, written + step.spelling
            if step.spelling and self.opening.startswith(_text(written)):
                continue
            (start, closed), (text, ends) = self._value(before), self._value(written)
            if closed or self.language.completion(start) is not None:
                break
            if ends or not step.spelling or not (start + self.language.forced(start)).startswith(text):
                share *= self._chance(step, before, wanted)
            if not self._fits(wanted, before, step):
                break
        return share

    def _chance(self, step: WrittenToken, before: bytes, wanted: Language) -> float:
        listed = [step, *(other for other in step.top_logprobs if other.spelling != step.spelling)]
        # An allowed token that is not listed may be as likely as the last that is.
        unlisted = math.exp(min(other.log for other in listed))
        unlisted = min(unlisted, max(math.exp(LEAST_LOG), 1 - sum(math.exp(other.log) for other in listed)))
        mine, allowed = (
            sum(math.exp(other.log) for other in listed if self._fits(language, before, other))
            for language in (wanted, self.language)
        )
        return min(1.0, (mine or unlisted) / (allowed + unlisted))

    def _fits(self, language: Language, before: bytes, token: ListedToken) -> bool:
        if not _text(before + token.spelling).startswith(self.opening):
            return False
        text, closed = self._value(before + token.spelling)
        return language.accepts(text) if closed or not token.spelling else language.begins(text)

    def _value(self, written: bytes) -> tuple[str, bool]:
        """The answer so far, and whether its closing quote has come."""
        text = _text(written)[len(self.opening) :]
        if not (self.quoted and (string := _JSON_STRING.match(text))):
            return text, False
        try:
            return json.loads(f'"{string[1]}"'), bool(string[2])
        except ValueError:  # half an escape
            return string[1].partition("\\")[0], False


def _text(spelling: bytes) -> str:
    return spelling.decode(errors="ignore")
