"""Lets the planner play a tree of menus, with marks in place of pictures."""

from agentd.agent.policy.asking import Briefing
from agentd.agent.policy.search.planner import Planner
from agentd.config.intents import Verb
from agentd.grounding.ranking.ranker import Ranker
from agentd.run.outcome import Finding, Verdict
from tests.grounding.models import Abstainer
from tests.grounding.screens import menu
from tests.support.menus import MENUS, Menus


class Rig:
    def __init__(self, embedder, goal, menus=MENUS, model=None, forbidden=(), notes="", at=None):
        self.game, self.ranker, self.moves = Menus(menus), Ranker(embedder), []
        self.game.path += [at] if at else []
        self.briefing = Briefing(goal, notes, ["back"])
        self.planner = Planner(
            self.briefing, model or Abstainer(), embedder, lambda mark: mark.text in forbidden, self.look()
        )

    def look(self):
        return menu(*map(self.game.label, self.game.entries))

    def play(self, limit=60):
        """Until the planner has nothing more to propose."""
        while move := self.planner.propose(self.look()):
            self.moves.append(move)
            assert len(self.moves) <= limit, self.game.clicked
            before = list(self.game.path), dict(self.game.values)
            if move.intent.verb is Verb.CLICK:
                mark = self.ranker.rank(move.intent.targets[0], self.look()).candidates[0].mark
                self.game.click(self.game.entries[mark.id - 1])
            elif move.intent.text == "back" and len(self.game.path) > 1:
                self.game.path.pop()
            changed = before != (self.game.path, self.game.values)
            finding = Finding(Verdict.CONFIRMED if changed else Verdict.REFUTED, "as simulated")
            self.planner.hear(move, finding, True, self.look())
        return self
