"""Answers questions with llama.cpp."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import llama_cpp
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from agentd.errors import ModelError
from agentd.inference.language import Language
from agentd.inference.model import Answer, Question, TooLongError, Weights
from agentd.inference.presets import Chat, Preset
from agentd.inference.worker.calls import Calls
from agentd.inference.worker.context import Context, LogProbabilities, Part, token_count
from agentd.inference.worker.grammar import Grammar
from agentd.inference.worker.native import NativeLog, has_amx
from agentd.inference.worker.vision import Vision
from agentd.inference.worker.vocabulary import Vocabulary

PLACEHOLDER = "agentd-question"


class Engine:
    def __init__(self, preset: Preset, weights: Weights, plain: bool, calls: Calls) -> None:
        """`plain` does without the kernels that rearrange the weights for one kind of processor."""
        self._preset = preset
        self._log = NativeLog()
        llama_cpp.llama_backend_init()
        settings = llama_cpp.llama_model_default_params()
        settings.n_gpu_layers = preset.gpu_layers if llama_cpp.llama_supports_gpu_offload() else 0
        settings.use_extra_bufts = not (plain or has_amx())
        model = llama_cpp.llama_model_load_from_file(str(weights.model).encode(), settings)
        if not model:
            raise self._log.load_failure(weights.model, "a GGUF model")
        self._vocabulary = Vocabulary(model)
        self._context = Context(model, preset.context, self._vocabulary.size, self._log, calls)
        self._vision: Callable[[], Vision] | None = None
        if weights.projector:
            parts = weights.projector, model, self._vocabulary, preset, self._log, calls
            self._vision = functools.cache(lambda: Vision(*parts))
            # One that we made is known to load, and most runs with it send no picture.
            if preset.marked_image or not preset.files.convert:
                self._vision()
        chat = preset.chat or self._chat_from_template(model)
        self._prefix = self._vocabulary.framing(chat.prefix, first=True)
        self._suffix = self._vocabulary.framing(chat.suffix)
        self._lead = " " if chat.space else ""

    def answer(self, question: Question) -> Answer:
        if not question.max_tokens:
            return self._answer(question, None)
        grammar = Grammar(self._vocabulary, question.grammar, self._lead, self._log)
        with contextlib.closing(grammar):
            return self._answer(question, grammar)

    def _answer(self, question: Question, grammar: Grammar | None) -> Answer:
        prompt = self._prompt(question)
        options = [self._vocabulary.data(self._lead + option) for option in question.options]
        needed = token_count(prompt) + max([question.max_tokens, *map(len, options)])
        if needed > self._preset.context:
            raise TooLongError(
                f"The question and its answer take {needed:,} tokens, and '{self._preset.name}' has "
                f"room for {self._preset.context:,}. Raise `context` in its preset, or set a `shortlist`."
            )
        prediction = self._context.predict(prompt)
        scores = tuple(self._context.score(prediction, options))
        text, probability = self._write(prompt, prediction, grammar, question) if grammar else ("", 1.0)
        return Answer(text, probability, scores)

    def _prompt(self, question: Question) -> list[Part]:
        """The image comes first, so that questions about one image share it as a prefix."""
        if question.image is None:
            return [*self._prefix, *self._vocabulary.data(self._lead + question.prompt), *self._suffix]
        if not self._vision:
            raise ModelError(f"The model '{self._preset.name}' cannot see. Give its preset a `projector`.")
        image = self._vision().read(question.image)
        return [*self._prefix, *image, *self._vocabulary.data(question.prompt), *self._suffix]

    def _write(
        self, prompt: list[Part], prediction: LogProbabilities, grammar: Grammar, question: Question
    ) -> tuple[str, float]:
        parts, text, probability = list(prompt), b"", 1.0
        language, budget = Language(question.grammar), question.max_tokens
        while True:
            token, chance = grammar.choose(prediction)
            probability *= chance
            if token is None:
                break
            grammar.accept(token)
            parts.append(token)
            text += self._vocabulary.piece(token)
            if text != self._lead.encode():  # a space of ours is not charged to the asker
                budget -= 1
            # Once one sentence is left, the model has nothing more to decide.
            if (sentence := language.completion(self._spell(text))) is not None:
                return sentence, probability
            if budget <= 0:
                break
            prediction = self._context.predict(parts)
        return self._spell(text), probability if grammar.complete() else 0.0

    def _spell(self, text: bytes) -> str:
        """Without a character that the next token has yet to finish."""
        return text.decode(errors="ignore").removeprefix(self._lead)

    def _chat_from_template(self, model: Any) -> Chat:
        template = llama_cpp.llama_model_chat_template(model, None) or b""
        start, end = (
            self._vocabulary.piece(token).decode() if token >= 0 else ""
            for token in (self._vocabulary.start, self._vocabulary.end)
        )
        try:
            formatter = Jinja2ChatFormatter(template.decode(), eos_token=end, bos_token=start)
            # A model that thinks first would answer a grammar with nothing.
            chat = formatter(messages=[{"role": "user", "content": PLACEHOLDER}], enable_thinking=False)
            prefix, suffix = chat.prompt.split(PLACEHOLDER)
        except Exception as error:  # a template is a program, and can raise anything
            raise ModelError(
                f"The model '{self._preset.name}' has no usable chat template. "
                "Give `prefix` and `suffix` under [chat] in its preset."
            ) from error
        space = suffix.endswith(":")
        return Chat(prefix=prefix.removesuffix(" ") if space else prefix, suffix=suffix, space=space)
