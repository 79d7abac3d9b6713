"""Older run folders recorded an input as Python text, such as `Press(chord=('escape',))`."""

import ast
from collections.abc import Callable
from functools import partial

from agentd.actuation import actions
from agentd.perception.geometry import Point

_KINDS: dict[str, Callable[..., object]] = {
    "Point": Point,
    "Move": actions.Move,
    "Click": actions.Click,
    "Chase": partial(actions.Chase, lambda: None),
    "Drag": actions.Drag,
    "Scroll": actions.Scroll,
    "Press": actions.Press,
    "Hold": actions.Hold,
    "Type": partial(actions.Type, ""),
    "Look": actions.Look,
}
_LONGEST = 200


def in_words(action: str) -> str:
    """Text in any other form comes back as it is. The text is parsed, and never run."""
    if action.partition("(")[0] not in _KINDS or len(action) > _LONGEST:
        return action
    try:
        return str(_rebuild(ast.parse(action, mode="eval").body))
    except (SyntaxError, ValueError, TypeError, KeyError, AttributeError):
        return action


def _rebuild(node: ast.expr) -> object:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        return _KINDS[node.func.id](**{str(key.arg): _rebuild(key.value) for key in node.keywords})
    return ast.literal_eval(node)
