"""Follows objects from frame to frame, so that each keeps its id and its inhibition."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from salplug.attention.focus import Region
from salplug.flow import camera_shift
from salplug.frame import Frame

MOST = 12  # objects followed at once
_GRACE = 0.3  # seconds for which an object may go unseen and still count as there
_MEMORY = 30.0  # seconds for which an object that has gone is recognised
_TOUCHING = 1.5  # seconds for which two objects may be one blob before they count as one
_MOVING = 0.04  # long sides a second, against the background
_REST = 0.6  # seconds of stillness after which movement is news
_ALIKE = 0.7  # Bhattacharyya coefficient of two colour histograms


@dataclass(eq=False)
class Track:
    region: Region
    born: float
    seen: float  # when it was last there
    moved: float  # when it last moved
    alone: float  # when it last was a blob of its own
    colours: np.ndarray
    grown: bool  # it is on no object map, so it is confirmed only when attention shifts
    novel: float = -math.inf  # when it appeared or started to move
    left: float = -math.inf  # when attention last left it
    id: int = 0  # given when it is first attended
    drift: np.ndarray = field(default_factory=lambda: np.zeros(2))

    def leave(self, time: float) -> None:
        self.seen = min(self.seen, time - 2 * _GRACE)


class Tracker:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._started: float | None = None

    def present(self, time: float) -> list[Track]:
        return [track for track in self.tracks if time - track.seen <= _GRACE]

    def vanish(self, time: float) -> None:
        """Note that nothing at all can be seen."""
        for track in self.tracks:
            track.leave(time)

    def carry(self, frame: Frame, time: float, elapsed: float) -> None:
        """Move each object that is there along the flow."""
        if frame.flow is None:
            return
        background = camera_shift(frame.flow)
        for track in self.present(time - elapsed):
            shift = np.array(cv2.mean(frame.flow, track.region.mask.view(np.uint8))[:2])
            if np.hypot(*(shift - background)) > max(0.15, _MOVING * max(frame.size) * elapsed):
                if time - track.moved > _REST:
                    track.novel = time
                track.moved = time
            track.drift -= shift
            whole = track.drift.round()
            track.drift -= whole
            if whole.any():
                track.region = _shifted(track.region, whole)
            if not track.region.area:
                track.leave(time)
            elif track.grown:
                track.seen = time

    def match(
        self, frame: Frame, time: float, known: Sequence[Region], grown: Sequence[Region] | None
    ) -> None:
        """Assign what is seen now to the tracks. `grown` is `None` where nothing was sought."""
        self._started = time if self._started is None else self._started
        regions = [*sorted(known, key=lambda region: -region.score)[:MOST], *(grown or ())]
        claims: dict[Region, list[Track]] = {region: [] for region in regions}
        present = self.present(time)
        for track in present:
            best = max(regions, key=lambda region: _shared(region, track.region), default=None)
            if best and _shared(best, track.region) >= 0.2 * min(best.area, track.region.area):
                claims[best].append(track)
            elif track.grown and grown is not None:
                track.leave(time)
        claimed = {track for tracks in claims.values() for track in tracks}
        for region, tracks in claims.items():
            if not tracks:
                tracks = [self._recognised(frame, time, region, claimed, present)]
                claimed.add(tracks[0])
            self._assign(frame, time, region, tracks, region not in known)
        recent = [
            track for track in self.tracks if time - track.seen <= (_MEMORY if track.id else _GRACE)
        ]
        self.tracks = sorted(recent, key=lambda track: -track.seen)[: 3 * MOST]

    def _recognised(
        self, frame: Frame, time: float, region: Region, claimed: set[Track], present: list[Track]
    ) -> Track:
        """Return the absent track that looks like this region, or a new one."""
        colours = _colours(frame, region)

        def likeness(track: Track) -> float:
            apart = math.dist(track.region.point, region.point) / max(frame.size)
            return float(np.sqrt(colours * track.colours).sum()) - 0.15 * apart

        track = max((t for t in self.tracks if t not in claimed), key=likeness, default=None)
        if track is None or likeness(track) < _ALIKE:
            track = Track(region, time, -math.inf, time, time, colours, False)
            self.tracks.append(track)
        is_piece = any(_shared(region, other.region) > 0.3 * region.area for other in present)
        if time - track.seen > _REST and time != self._started and not is_piece:
            track.novel = time
        track.moved = time
        return track

    def _assign(
        self, frame: Frame, time: float, region: Region, tracks: list[Track], grown: bool
    ) -> None:
        tracks.sort(key=lambda track: (not track.id, -track.region.area))
        least = 0.15 * tracks[0].region.area
        staying = [tracks[0]]
        for track in tracks[1:]:
            settled = track.alone - track.born > _REST or track.born == self._started
            if settled and time - track.alone < _TOUCHING and track.region.area > least:
                staying.append(track)
            else:
                track.leave(time)
        if len(staying) == 1:
            track = staying[0]
            track.region, track.seen, track.alone, track.grown = region, time, time, grown
            track.colours += 0.1 * (_colours(frame, region) - track.colours)
            return
        # Objects that touch share the blob out by distance, and then by colour.
        costs = [
            cv2.distanceTransform((~track.region.mask).view(np.uint8), cv2.DIST_L2, 3)
            - 6 * np.sqrt(track.colours)[frame.shared(_colour_bins)]
            for track in staying
        ]
        owners = np.argmin(costs, 0)
        for index, track in enumerate(staying):
            share = region.mask & (owners == index)
            if share.any():
                track.region = replace(
                    Region.cut(region.soft, share, region.soft), score=track.region.score
                )
                track.seen = time


def _shared(a: Region, b: Region) -> int:
    return int(np.count_nonzero(a.mask & b.mask))


def _shifted(region: Region, shift: np.ndarray) -> Region:
    matrix, size = np.array([[1, 0, shift[0]], [0, 1, shift[1]]]), region.soft.shape[::-1]
    return replace(region, soft=cv2.warpAffine(region.soft, matrix, size, flags=cv2.INTER_NEAREST))


def _colour_bins(frame: Frame) -> np.ndarray:
    return cv2.transform(frame.bgr // 43, np.array([[1, 6, 36]], np.float32))


def _colours(frame: Frame, region: Region) -> np.ndarray:
    counts = np.bincount(frame.shared(_colour_bins)[region.mask], minlength=216)
    return counts / counts.sum()
