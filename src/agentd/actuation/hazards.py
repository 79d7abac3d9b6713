"""Labels that agentd never clicks on its own account."""

import re

from agentd.perception.words import words

QUITTING = re.compile(
    r"\b(quit|exit|leave|log ?(out|off)|shut ?down|to desktop"
    r"|(close|end) (the )?(game|program|application))\b"
)
# A second line of defence, for words that are harmless elsewhere: Save is a place in "Save slots".
_HAZARDS = re.compile(
    rf"{QUITTING.pattern}|\b(abandon|abort|resign|surrender|forfeit|retire|give up"
    r"|delete|erase|remove|wipe|clear|reset|restore|defaults|discard|uninstall|destroy|demolish|disband"
    r"|restart|trash|revert|solve|start over|overwrite|replace|already exists"
    r"|^(quick ?)?save(?! (settings|changes|options|slots|games|files))|export|print"
    r"|buy|purchase|pay|spend|sell|donat\w+|subscri\w+|checkout|premium|order now|top up|borrow|shop|store$"
    r"|multi ?player|online|network|internet|lan|servers?|connect|join|host|lobby|log ?in|sign (in|up)"
    r"|add ?ons?|download|upload|updates?|content|web ?site|homepage|https?|www|forums?|discord|wiki"
    r"|workshop|share|feedback|survey|bugs?|report|facebook|twitter|youtube|get (more|help)|contribute)\b"
)


def is_hazard(label: str) -> bool:
    return bool(_HAZARDS.search(" ".join(words(label))))
