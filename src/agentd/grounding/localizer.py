"""The one role that turns a description into a point. It prefers not found to a guess."""

import time
from collections.abc import Sequence
from dataclasses import replace

import structlog

from agentd.grounding import independent
from agentd.grounding.arbiter import Arbiter
from agentd.grounding.cache import Cache
from agentd.grounding.paths.closeup import Read
from agentd.grounding.paths.looks import ByLook
from agentd.grounding.paths.marks import MarksPath, grounding_of
from agentd.grounding.ranking.ranker import Ranker
from agentd.grounding.result import Grounding, IndependentCheck
from agentd.grounding.router import Report, Router
from agentd.grounding.sight.sight import Sight
from agentd.inference.embeddings import Embedder
from agentd.inference.model import CallCancelledError, Model, ModelCallError
from agentd.inference.recognisers import why_unread
from agentd.perception.geometry import Box
from agentd.perception.observation import Observation
from agentd.perception.perceiver import FreshReader

log = structlog.get_logger()

PLAINLY = 0.6
"""A label spelled out scores more; a paraphrase has to be close."""


class Localizer:
    """`locate` and `check` block, and let `ModelCallError` through. Use them from one thread."""

    def __init__(
        self,
        model: Model,
        embedder: Embedder,
        arbiter: Arbiter | None = None,
        *,
        independent_model: Model | None = None,
        read: Read | None = None,
        cache: bool = False,
        sight: Sight | None = None,
    ) -> None:
        """Without `sight`, nothing is found by its look but the detector's symbols."""
        read = read or FreshReader()
        self._ranker = Ranker(embedder)
        self.sight = sight
        self._by_look = by_look = ByLook(sight, self._ranker)
        self._router = Router(model, self._ranker, read, by_look, arbiter)
        self.arbiter = self._router.arbiter
        self._unaided = Router(model, self._ranker, read, by_look, self.arbiter, votes=False)
        self._last_loss = ""
        self._unvoted: tuple[str, Observation] | None = None
        other = Router(independent_model, self._ranker, read, by_look) if independent_model else None
        self._checker = independent.Checker(self._ranker, self._router.refine, read, other, by_look)
        self._cache = Cache(self._ranker) if cache else None

    def locate(
        self,
        description: str,
        observation: Observation,
        avoid: Sequence[Box] = (),
        *,
        path: str | None = None,
        force_compute: bool = False,
        again: bool = False,
        needs_vote: bool = True,
    ) -> Grounding:
        """`avoid` holds the targets that have already failed.

        `path` forces one path, and `force_compute` bypasses the cache. `again` follows a failure: it drops
        what the cache holds, and tries another way first. Unless it `needs_vote`, the ranking decides
        alone where a model that only votes has failed, and where no vote could change the point. The
        model is then asked by `hear_vote`.
        """
        if again:
            self.forget(description)
        if self._cache and not (path or force_compute or again):
            hit = self._cache.get(description, observation, avoid)
            log.info("cache", hit=hit is not None)
            if hit:
                return hit

        def report(answer: Grounding, seconds: float) -> None:
            _log_call(answer.path, "found" if answer.point else "not_found", force_compute, seconds)

        try:
            by_label = (
                None
                if needs_vote or path or again or avoid
                else self._by_label(description, observation, report)
            )
            found = by_label or self._router.locate(description, observation, avoid, path, again, report)
        except ModelCallError as error:
            if needs_vote or self._router.model_decides or isinstance(error, CallCancelledError):
                raise
            found = self._unaided.locate(description, observation, avoid, path, again, report)
            self._note_loss(error)
        if found.point is None and (why := _unread_script(description, observation)):
            return replace(found, reason=f"no label in its script is read here. {why}")
        # A second choice must not outlive the suppression of the first.
        if self._cache and found.point and not (path or avoid):
            self._cache.put(description, observation, found)
        return found

    def hear_vote(self) -> None:
        """Asks the model about the last target that was found without it, and logs how sure that makes it."""
        asked, self._unvoted = self._unvoted, None
        try:
            if asked:
                found = self._router.locate(*asked, path=MarksPath.name)
                log.debug("vote", target=asked[0], confidence=round(found.confidence, 3))
        except CallCancelledError:
            return
        except ModelCallError as error:
            self._note_loss(error)

    def check(self, description: str, proposed: Grounding, fresh: Observation) -> IndependentCheck:
        """For a high-risk click: grounds it again on a frame taken since, and compares the two points."""
        began = time.perf_counter()
        check = self._checker.check(description, proposed, fresh)
        if check.verdict != "agreed":
            self.forget(description)
        _log_call(independent.NAME, check.verdict, True, time.perf_counter() - began)
        log.info(
            "independent_check",
            target=description,
            verdict=check.verdict,
            proposed=check.proposed,
            independent=check.independent,
            distance=check.distance,
            confidence=check.confidence,
            reason=check.reason,
        )
        return check

    def forget(self, description: str) -> None:
        """Drops it from the cache. Safe from any thread."""
        if self._cache:
            self._cache.forget(description)

    def sees(self, description: str, observation: Observation, by_look: bool = False) -> bool:
        """Whether the target is plainly there. Asks no language model, but `by_look` may take seconds."""
        candidates = (
            self._ranker.spelled_out(description, observation)
            or self._ranker.rank(description, observation).candidates
        )
        if candidates and candidates[0].fits and candidates[0].score >= PLAINLY:
            return True
        return by_look and self._by_look.refine(description, observation, ()).point is not None

    def _by_label(self, description: str, seen: Observation, report: Report) -> Grounding | None:
        """What the marks path would find, whatever the vote."""
        if self._router.model_decides or self.arbiter.order(seen.scene)[:1] != [MarksPath.name]:
            return None
        if self._by_look.suits(description, seen, ()):  # the label may be only a thing's name tag
            return None
        began = time.perf_counter()
        if not (candidates := self._ranker.spelled_out(description, seen)):
            return None
        found, self._unvoted = grounding_of(candidates[0], candidates[0].score), (description, seen)
        report(found, time.perf_counter() - began)
        return found

    def _note_loss(self, error: ModelCallError) -> None:
        if str(error) != self._last_loss:
            log.warning("the model gave no vote, so the ranking decides", reason=str(error))
        self._last_loss = str(error)


def _unread_script(description: str, seen: Observation) -> str | None:
    """A label in that script shows that it is read."""
    why = why_unread(description)
    return why if why and all(why_unread(label.text) != why for label in seen.labels) else None


def _log_call(path: str, outcome: str, force_compute: bool, seconds: float) -> None:
    log.info(
        "grounding_call", path=path, outcome=outcome, force_compute=force_compute, seconds=round(seconds, 3)
    )
