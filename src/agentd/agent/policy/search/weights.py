"""Every weight and threshold by which the search ranks controls. A control's score is about 0 to 1."""

# What a label earns
WORDS = 0.6
"""For having the subgoal's words."""
MEANING = 0.5
BEHIND = 0.4
"""For what games commonly keep behind such a label."""
INHERITED = 0.15
"""Its share of the score of the click that opened its screen."""
SETTINGS_HUB = 0.4
"""For Options, when the subgoal is a setting."""
NEW_WORLD = 0.35
"""For New Game, when the subgoal is a setting of the world that it makes."""
SIGNPOST = 0.12
"""For any label that is known to lead somewhere."""
WAY_ON = 0.15
"""For Continue and the like on a first screen with few controls."""
PLAYING = 0.35
"""For Play and the like, when the subgoal starts play."""

# What a label loses
STARTS_PLAY_COST = 0.2
PLAIN_TEXT_COST = 0.12
"""On a screen whose controls have outlines."""
PROSE_COST = 0.4
TRAVEL_COST = 0.04
"""For each move that it takes to get there."""

# Scores that are given outright
ANY_BUTTON = 0.1
PAGE = 0.25
"""Any page of the settings may hold a setting."""
SCROLLING = 0.22
HOVERING = 0.2

# Thresholds on the score
LEAST_PROMISE = 0.1
"""Below it, a control is not tried."""
WEAK = 0.2
"""With nothing above it, a setting that is only near in meaning will do."""
LEAD = 0.35
"""Above it, the first screen is taken for a menu rather than a notice or a splash screen."""

# Thresholds on how near a label is to the subgoal
NAMED = 0.7
"""The least share of words at which a label names what was asked for."""
SAME_MEANING = 0.62
ALIKE = 0.72
"""From here on, a label in other words completes the subgoal."""
IN_SETTINGS = 0.42
"""Among settings, a label that is not known to be a page has to be this near in meaning."""
PARTLY = 0.45
"""What a setting needs once nothing better is left."""
