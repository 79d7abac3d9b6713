"""Asks a server, and trusts nothing that it says until the grammar has allowed it."""

import contextlib
import json
import math
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import structlog
from pydantic import BaseModel, ValidationError

from agentd.errors import ModelError
from agentd.inference import gbnf
from agentd.inference.language import Language
from agentd.inference.model import Answer, ModelCallError, Question, TooLongError
from agentd.inference.presets import Preset
from agentd.inference.server import messages
from agentd.inference.server.connection import LARGER_CONTEXT, BadRequestError, Call
from agentd.inference.server.discovery import OLLAMA_MODEL, identify
from agentd.inference.server.messages import Part
from agentd.inference.server.programs import facts_of
from agentd.inference.server.replies import JSON_OPENING, Completion, Odds

RESTART_WAIT_S = 30
RIVALS = 20
"""Tokens listed at each step; OpenAI's interface allows no more."""
JSON_TOKENS = 64
"""For what surrounds an answer."""
GIVEN, NOT_GIVEN = 0.5, 0.25
"""The probability of the answer, and of any other, where a server tells none."""
PROBE = "qzj"
"""No model says this unless a grammar makes it."""
NO_ODDS = "The server gives no probabilities, so its model can hardly tell whether a goal was reached."
WITHOUT_ODDS = "Give each goal --until-text or a done_when, or use llama-server or Ollama."
_BLIND = "If that model takes no pictures, write `vision = false` under [server] in a preset file."
_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}


class _Tokens(BaseModel):
    tokens: list[int]


class ServerModel:
    def __init__(self, preset: Preset) -> None:
        self.preset = identify(preset)
        assert self.preset.server
        self.calls = 0
        self._server = self.preset.server
        self._lead = " " if self.preset.chat and self.preset.chat.space else ""
        self._gbnf = self._server.grammar != "json"
        self.gives_odds = self._scores_tokens = True
        self._extras: dict[str, Any] = {}
        self._room = math.inf  # the server's context, which may be larger than the preset's
        self._served: str | None = None
        self._under_way: set[Call] = set()
        self._closed = False
        self._life = threading.Lock()

    def start(self) -> None:
        """Finds out what the server takes, by trying: many ignore a field that they do not know."""
        grammars = {"auto": (True, False), "gbnf": (True,), "json": (False,)}[self._server.grammar]
        for as_gbnf in grammars:
            self._gbnf = as_gbnf
            try:
                self.gives_odds = self._probe()
                break
            except (BadRequestError, _BadReplyError) as error:
                if as_gbnf != grammars[-1]:
                    continue
                if isinstance(error, _ThinkingError):
                    raise ModelError(str(error)) from error
                raise ModelError(f"The server cannot hold a model to a grammar. {error}") from error
        self._scores_tokens = self._gbnf and self.gives_odds
        if not self.gives_odds:
            structlog.get_logger().warning(f"{NO_ODDS} {WITHOUT_ODDS}", server=self._server.url)
        # Only now is the model sure to be loaded.
        if room := facts_of(self._server.url, self._server.model or "", self.preset.timeout_s).context:
            self._room = room
            self.preset = self.preset.model_copy(update={"context": min(self.preset.context, room)})

    def ask(self, question: Question) -> Answer:
        with self._life:
            self.calls += 1
        try:
            return self._answer(question)
        except BadRequestError as error:
            if question.image is None:
                raise
            raise ModelError(f"{error} {_BLIND}") from error

    def cancel(self) -> None:
        with self._life:
            for call in self._under_way:
                call.cancel()

    def close(self) -> None:
        self._closed = True
        self.cancel()

    @contextlib.contextmanager
    def _call(self) -> Iterator[Call]:
        call = Call(self._server.url, self.preset.timeout_s, RESTART_WAIT_S)
        with self._life:
            if self._closed:
                raise ModelCallError("The model has been closed. Open it again to ask it.")
            self._under_way.add(call)
        try:
            yield call
        finally:
            with self._life:
                self._under_way.remove(call)

    def _probe(self) -> bool:
        """Whether there were probabilities. Leaves out the fields that the server refuses."""
        quiet = _NO_THINKING | {"reasoning_effort": "none"}  # as llama-server says it, and as Ollama does
        odds = {"logprobs": True, "top_logprobs": RIVALS}
        for extras in (quiet | odds, quiet, odds):
            self._extras = extras
            with contextlib.suppress(BadRequestError):
                return self._say_probe()
        self._extras = {}
        return self._say_probe()

    def _say_probe(self) -> bool:
        with self._call() as call:
            parts = [messages.text_part("Say anything.")]
            return self._write(call, parts, f'root ::= "{PROBE}"', len(PROBE) + 1)[1] is not None

    def _answer(self, question: Question) -> Answer:
        with self._call() as call:
            parts = messages.content(question, self.preset)
            text, probability = "", 1.0
            if question.max_tokens:
                text, odds = self._write(call, parts, question.grammar, question.max_tokens)
                whole = Language(question.grammar).accepts(text)
                probability = (odds.share(text) if odds else GIVEN) if whole else 0.0
            return Answer(text, probability, self._score(call, parts, question.options))

    def _write(self, call: Call, parts: list[Part], grammar: str, budget: int) -> tuple[str, Odds | None]:
        """A sentence, or the start of one where the budget ran out."""
        language = Language(grammar)
        if self._gbnf:
            budget += len(self._lead)
            reply = self._chat(call, parts, budget, grammar=gbnf.led_by(self._lead, grammar))
            # Some servers trim the space that we asked for.
            text = reply.text.removeprefix(self._lead)
            opening = self._lead if reply.spelling.startswith(self._lead) else ""
        else:
            parts, schema = messages.asking_for_json(parts), messages.response_format(language)
            reply = self._chat(call, parts, budget + JSON_TOKENS, response_format=schema)
            text = messages.requoted(self._json_answer(reply), language)
            opening = found[0] if (found := JSON_OPENING.match(reply.spelling)) else reply.spelling
        if self._gbnf and not (reply.stopped or language.finished(text)):
            # Cut off, mark 12 would pass for mark 1.
            spent = reply.usage is not None and reply.usage.completion_tokens >= budget
            if not (spent and text and language.begins(text)):
                raise self._bad("is cut off", reply)
        elif not language.accepts(text):
            raise self._bad("is not one that the grammar allows" if text else "is empty", reply)
        legible = reply.spelling != opening and (not self._gbnf or reply.spelling.startswith(opening + text))
        return text, Odds(reply.steps, language, opening, not self._gbnf) if legible else None

    def _json_answer(self, reply: Completion) -> str:
        """It is whole at its closing quote: some models pad what follows until the budget runs out."""
        if opening := JSON_OPENING.match(reply.text):
            with contextlib.suppress(ValueError):
                return str(json.JSONDecoder().raw_decode(reply.text, opening.end() - 1)[0])
        raise self._bad("is cut off, or is not the JSON asked for" if reply.text else "is empty", reply)

    def _score(self, call: Call, parts: list[Part], options: Sequence[str]) -> tuple[float, ...]:
        if options and self._scores_tokens:
            try:
                return tuple(self._likelihood(call, parts, option) for option in options)
            except (BadRequestError, ValidationError):
                scores = self._compare(call, parts, options)  # raises again if the question was at fault
                self._scores_tokens = False
                return scores
        return self._compare(call, parts, options) if options else ()

    def _likelihood(self, call: Call, parts: list[Part], option: str) -> float:
        """llama-server scores no given text, but a grammar of tokens can make the model write it."""
        text = self._lead + option.encode(errors="replace").decode()
        asked = {"model": self._server.model, "content": text, "parse_special": False}
        if not (tokens := _Tokens.model_validate(call.request("/tokenize", asked)).tokens):
            return 0.0
        grammar = "root ::= " + " ".join(f"<[{token}]>" for token in tokens)
        reply = self._chat(call, parts, len(tokens), grammar=grammar, top_logprobs=1)
        if not reply.steps or (text.isascii() and reply.spelling != text):
            raise self._bad("is cut off", reply)
        return sum(step.log for step in reply.steps)

    def _compare(self, call: Call, parts: list[Part], options: Sequence[str]) -> tuple[float, ...]:
        """Elsewhere, one choice among the options shows how they compare with each other."""
        options = [option.encode(errors="replace").decode() for option in options]
        grammar = "root ::= " + " | ".join(map(gbnf.literal, options))
        text, odds = self._write(call, parts, grammar, max(len(option.encode()) for option in options) + 1)
        shares = (odds.share(o) if odds else GIVEN if o == text else NOT_GIVEN for o in options)
        return tuple(math.log(max(share, math.ulp(0))) for share in shares)

    def _chat(self, call: Call, parts: list[Part], budget: int, **constraint: Any) -> Completion:
        request: dict[str, Any] = {
            "model": self._server.model,
            "messages": [{"role": "user", "content": parts}],
            "max_tokens": budget,
            "temperature": 0,
        }
        request |= self._extras
        if self._gbnf:  # a model that thinks first would answer a grammar with nothing
            request |= _NO_THINKING | {"repeat_penalty": 1}
        document = call.request("/v1/chat/completions", request | constraint)
        try:
            reply = Completion.model_validate(document)
        except ValidationError as error:
            raise _BadReplyError(
                f"The reply from {self._server.url} is no chat completion: {document!r:.100}. Check its log."
            ) from error
        self._served = self._served or reply.model
        if reply.model and reply.model != self._served:
            raise ModelError(
                f"The server at {self._server.url} now runs {reply.model}, not {self._served}. Start again."
            )
        if reply.tokens > self._room:  # Ollama cuts the start off a long question, and answers the rest
            raise TooLongError(
                f"The question outgrew the {self._room:,} tokens that the server at {self._server.url} "
                f"has room for. {LARGER_CONTEXT}"
            )
        if reply.thinks:
            raise _ThinkingError(
                f"The model '{self._server.model}' thinks before it answers, even when asked not to, "
                f"and a game cannot wait for that. Use an Instruct model. {OLLAMA_MODEL}"
            )
        return reply

    def _bad(self, fault: str, reply: Completion) -> ModelCallError:
        return _BadReplyError(
            f"The answer from {self._server.url} {fault} ({reply.text!r:.80}). "
            "Check the server's limits, and that its model does not think before it answers."
        )


class _BadReplyError(ModelCallError):
    """The server answered, but not as asked."""


class _ThinkingError(_BadReplyError):
    """Its thoughts would take up the answer's tokens."""
