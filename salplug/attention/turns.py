"""Decides whose turn it is to be attended."""

from __future__ import annotations

import math
from dataclasses import dataclass

from salplug.attention.tracking import Track

_PROOF = 0.2  # seconds for which a new object must last before it can take attention
_NEWS = 0.6  # seconds for which appearing, or starting to move, captures attention
_GLANCE = 0.25  # seconds for which a focus is safe from capture
_SLACK = 1e-3  # time stamps are rounded


@dataclass
class Turns:
    """Attention dwells, then goes to whoever has waited longest and is no longer inhibited."""

    dwell: float
    inhibition: float
    holder: Track | None = None
    since: float = -math.inf
    captured: bool = False  # the holder was news, so other news waits for a whole dwell

    def due(self, time: float) -> bool:
        return time - self.since >= self.dwell - _SLACK

    def choose(self, present: list[Track], time: float) -> bool:
        """Set `holder`, and return whether it has changed."""
        holder = self.holder if self.holder in present else None
        waiting = [
            t
            for t in present
            if t is not holder and (not holder or time - t.born >= _PROOF - _SLACK)
        ]
        unseen = [track for track in waiting if not track.id]
        news = [t for t in unseen or waiting if t.novel > max(t.left, time - _NEWS)]
        safe = self.dwell if self.captured else min(_GLANCE, self.dwell)
        if news and time - self.since >= safe - _SLACK:
            waiting = news
        elif holder and not self.due(time):
            waiting = []
        elif holder:
            waiting = [t for t in waiting if time - t.left >= self.inhibition - _SLACK]
        chosen = min(waiting, key=lambda track: (track.left, -track.region.score), default=holder)
        if chosen is self.holder:
            return False
        if self.holder:
            self.holder.left = time
        self.holder, self.since, self.captured = chosen, time, chosen in news
        return True
