"""A question, as the fields of a chat request."""

import base64
import re
from typing import Any

import cv2

from agentd.errors import ModelError
from agentd.inference.language import Language
from agentd.inference.model import Question
from agentd.inference.pictures import fit_picture
from agentd.inference.presets import Preset

MAX_LISTED_SENTENCES = 500
AS_JSON = '\nReply in JSON, as {"answer": "..."}.'
_TOKEN_OPENING = re.compile(r"<(?=\S)|\[(?=/?[A-Z_]{3,}\])")

Part = dict[str, Any]


def content(question: Question, preset: Preset) -> list[Part]:
    """The picture comes first, so that the server's cache serves each question about it."""
    words = [text_part(defuse(question.prompt))]
    if question.image is None:
        return words
    if not preset.vision:
        raise ModelError(f"The model '{preset.name}' cannot see. Serve one that has a projector.")
    png = cv2.imencode(".png", fit_picture(question.image, preset))[1].tobytes()
    url = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return [{"type": "image_url", "image_url": {"url": url}}, *words]


def text_part(text: str) -> Part:
    return {"type": "text", "text": text}


def defuse(text: str) -> str:
    """Servers honour control tokens anywhere in a prompt, so a space breaks up whatever could be one."""
    return _TOKEN_OPENING.sub(r"\g<0> ", text.encode(errors="replace").decode().replace("\0", " "))


def asking_for_json(parts: list[Part]) -> list[Part]:
    """In the same part as the question, since Ollama makes a turn of each."""
    return [*parts[:-1], text_part(parts[-1]["text"] + AS_JSON)]


def response_format(language: Language) -> Part:
    schema = {
        "type": "object",
        "properties": {"answer": _answer_schema(language)},
        "required": ["answer"],
        "additionalProperties": False,
    }
    return {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}


def requoted(answer: str, language: Language) -> str:
    """Gives back the double quotes that a pattern could not ask for."""
    return answer if language.accepts(answer) else answer.replace("'", '"')


def _answer_schema(language: Language) -> Part:
    """Servers turn a pattern into a grammar badly, so whatever can be listed is listed."""
    if not language.pattern():
        return {"type": "string"}
    listed: list[str] = []
    forms: list[Part] = []
    for alternative in language.alternatives():
        if sentences := alternative.sentences(MAX_LISTED_SENTENCES):
            listed += sentences
        elif pattern := alternative.pattern():  # a double quote in it would end the JSON string
            forms.append({"type": "string", "pattern": pattern.replace('"', "'")})
    forms += [{"type": "string", "enum": sorted(set(listed))}] if listed else []
    return forms[0] if len(forms) == 1 else {"anyOf": forms}
