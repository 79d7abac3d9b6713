"""The English with which people point at things in an interface."""

import re
from collections.abc import Mapping
from enum import StrEnum


class Role(StrEnum):
    """What sort of thing a description calls its target."""

    VALUE = "value"
    """Shows a value, and has a caption beside it."""
    SLIDER = "slider"
    TOGGLE = "toggle"
    PICTURE = "picture"
    BUTTON = "button"
    LINK = "link"
    TAB = "tab"
    TITLE = "title"
    ITEM = "item"


class Relation(StrEnum):
    RIGHT = "right"
    LEFT = "left"
    ABOVE = "above"
    BELOW = "below"
    BESIDE = "beside"
    FOR = "belongs"
    IN = "inside"


_ROLES = {
    Role.VALUE: r"drop[- ]?down(?: menu| list| box)?|combo ?box|selector|spinner"
    r"|(?:text |input |entry )?field|(?:text|input|edit) ?box|input",
    Role.SLIDER: r"slider(?: handle| knob)?|handle|knob",
    Role.TOGGLE: r"check ?box|tick ?box|radio(?: button)?|toggle(?: switch)?|switch",
    Role.PICTURE: r"icon|picture|image|symbol|arrow|thumbnail|portrait|logo",
    Role.BUTTON: r"button|key",
    Role.LINK: r"(?:hyper)?link",
    Role.TAB: r"tab|menu",
    Role.TITLE: r"title(?: bar)?|heading|header|caption|window|dialog(?: box)?|panel|toolbar|section|screen",
    Role.ITEM: r"(?:menu |list )?(?:item|entry|option)|setting|choice|row|line|tile|cell|square|card|slot|box"
    r"|sign|label|text|word|number|tool|control|list|column|page|group|category",
}
_RELATIONS = {
    Relation.RIGHT: r"(?:(?:to|on|at) the )?right(?:[- ]hand)?(?: side)? of|after",
    Relation.LEFT: r"(?:(?:to|on|at) the )?left(?:[- ]hand)?(?: side)? of|before",
    Relation.ABOVE: r"above|over",
    Relation.BELOW: r"under(?:neath)?|below|beneath",
    Relation.BESIDE: r"next to|beside|near|adjacent to|alongside|opposite"
    r"|(?:in|on) the (?:same )?row (?:as|of|for|with)",
    Relation.FOR: r"for|of",
    Relation.IN: r"in(?:side)?|within|on|at|from",
}
_SIDE = r"(?:top|bottom|upper|lower|left|right|middle|cent(?:er|re))(?:-?most|-hand)?"
_PLACE = rf"{_SIDE}(?:[- ]{_SIDE})?"
_LABELLED = (
    r"(?:label?led|named|called|numbered|number|marked|titled|saying|reading|showing|that (?:says|reads)"
    r"|with the (?:label|text|number)|with(?= \d))"
)

POINTING = frozenset(("click", "click on", "tap", "tap on"))
ORDINALS: Mapping[str, int] = {
    **{word: i for i, word in enumerate(("first", "second", "third", "fourth", "fifth", "sixth", "seventh"))},
    **{word: i for i, word in enumerate(("1st", "2nd", "3rd", "4th", "5th", "6th", "7th"))},
    "last": -1,
}
SYMBOLS: Mapping[str, str] = {"plus": "+", "minus": "-", "question mark": "?", "ellipsis": "..."}
OPPOSITES = tuple(
    frozenset(pair.split("/"))
    for pair in re.split(
        " ",
        "save/load buy/sell enable/disable undo/redo next/previous in/out on/off up/down left/right "
        "add/remove import/export increase/decrease show/hide "
        "accept/decline yes/no borrow/repay mute/unmute",
    )
)
DEEDS = frozenset(
    re.split(
        " ",
        "delete erase clear reset wipe destroy demolish disband dismiss discard drop kill kick ban cancel "
        "abandon quit end stop skip close overwrite replace restore revert send upload publish pay hire fire",
    )
)
"""Verbs that are no mere remark on a label, even in brackets or after a dash."""
TOGGLE_STATES = frozenset(("on", "off", "yes", "no"))
NEGATIONS = frozenset(("no", "not", "don", "never", "without"))
PERSONAL_WORDS = frozenset(
    ("a", "an", "the", "my", "our", "this", "these", "it", "i", "me", "who", "how", "some")
)
"""Sentences have them, and labels seldom do."""
VAGUE_WORDS = frozenset(
    ("change", "set", "adjust", "configure", "view", "see", "go", "get", "game", "playing")
)
FUNCTION_WORDS = frozenset(
    re.split(
        " ",
        "a an the my our your this that these it its i me to of in on at for from with without and or is "
        "are be how who what which some more up out off by as into",
    )
)


def _groups(patterns: Mapping[Role, str] | Mapping[Relation, str]) -> str:
    return "(?:" + "|".join(f"(?P<{name}>{pattern})" for name, pattern in patterns.items()) + ")"


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


QUOTED = _compile(r"""(?<!\w)(?:"[^"]+"|'.+?'|“[^”]+”|‘.+?’|`[^`]+`)(?!\w)""")
RELATION = _compile(rf" \(?(?:just |directly |immediately )?{_groups(_RELATIONS)} ")
PLACE_PHRASE = _compile(
    rf"(?:the )?(?:very |far )?(?P<place>{_PLACE})"
    r"(?: (?:corner|side|edge|row|bar|panel|column|half))?(?: of .*)?"
)
CONTAINER = _compile(
    r"\b(?:window|dialog|box|panel|pane|menu|list|\w*bar|section|tab|group|row|line|column|screen|page|popup"
    r"|drop-?down|table|card|map|board|grid|area|prompt)$"
)
NUMBERED = _compile(r"[a-z]+ (?P<number>\d+)")
ROW = _compile(r"\b(?:row|line|card)$")
LIST = _compile(r"\b(?:list|menu|drop-?down|table|sidebar)$")
OPEN_GROUND = _compile(r"\b(?:map|board|world)$")

VERB = _compile(
    r"(?:(?:click|tap)(?: on)?|press|hit|select|choose|pick|open|go to|switch to|tick|untick|toggle(?= the)"
    r"|(?:un)?check(?= the)|turn (?:on|off)) "
)
ARTICLE = _compile(r"(?:the|an?) ")
ORDINAL = _compile(rf"(?:{'|'.join(ORDINALS)}) ")
PLACE = _compile(rf"{_PLACE} ")
LOOKS = _compile(
    r"(?:big|large|small|little|tiny|round|highlighted|selected"
    r"|red|green|blue|yellow|orange|gr[ae]y|white|black) "
)
ROLE_FIRST = _compile(rf"{_groups(_ROLES)} (?:{_LABELLED} |#|(?=(?-i:[A-Z0-9_])))")
ROLE_LAST = _compile(rf"(?:^| ){_groups(_ROLES)}\.?$")
CLAUSE = _compile(
    rf"\b{_groups(_ROLES)}(?P<joint>,? (?:that|which|with|showing|set to|to) "
    r"(?!says|reads|the (?:label|text|number) |\d)| \(|, )"
)
"""What follows a kind word is not part of the label: "the Exit button that quits"."""
CATEGORY = _compile(
    r"(?:mode|level|stage|map|world|mission|campaign|scenario|difficulty|language|character|player|team|profile"
    r"|track|vehicle|unit|weapon|theme|sort|filter|preset|type|size|settings|options|action|command"
    r"|name|nation|faction|race|class|course|event|cup|quest|skill|spell|building|city|town|save|speed"
    r"|prompt|message|question|notice|tag)"
)
"""Nouns that may follow a label to say what it is: "the Hard difficulty button"."""
ROLE_ONLY = _compile(_groups(_ROLES))
FRONT = (VERB, ARTICLE, ORDINAL, PLACE, LOOKS, ROLE_FIRST)
"""What may stand before a label."""

CLOSES = _compile(
    r"(?:click (?:on )?)?(?:the |an? )?(?:(?:small|little|red) )?"
    r"(?:(?:(?:window'?s? )?(?:close |closing )?(?:['\"]?[x×✕]['\"]?|cross)|(?:window'?s? )?close)(?: \(x\))?"
    r"(?: (?:button|icon|box|mark))?"
    r"(?: (?:(?:that|which) closes|to close|closing|of|on|in|at|for|next to|beside) (?P<window>.+))?"
    r"|(?:(?:button|icon) (?:that closes|to close)|close) (?P<object>.+))"
)
