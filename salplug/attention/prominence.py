"""Which regions of a video frame deserve a turn. Crumbs of a map would make attention jitter."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from salplug.attention.focus import Region

_MINOR = 0.2  # of another region's area
_TINY = 0.003  # of the image
_GAP = 0.04  # of the long side: nearer regions may be pieces of one object


def prominent(regions: Sequence[Region]) -> list[Region]:
    """Leave out small regions that draw little gaze, or that lie right beside a large one."""
    best = max((region.score for region in regions), default=0)
    kept: list[Region] = []
    for region in sorted(regions, key=lambda region: -region.area):
        larger = [other for other in kept if region.area < _MINOR * other.area]
        needed = 0.8 if _tiny(region) else 0.3 * bool(larger)
        if region.score >= needed * best and not _near(region, larger):
            kept.append(region)
    return kept


def apart(candidates: Sequence[Region], known: Sequence[Region]) -> list[Region]:
    """Keep candidates that lie clear of all else. A tiny one counts only if nothing is known."""
    kept: list[Region] = []
    for region in candidates:
        if not (known and _tiny(region)) and not _near(region, [*known, *kept]):
            kept.append(region)
    return kept


def _tiny(region: Region) -> bool:
    return region.area < _TINY * region.mask.size


def _near(region: Region, others: Sequence[Region]) -> bool:
    if not others:
        return False
    side = 2 * round(_GAP * max(region.mask.shape)) + 1
    halo = cv2.dilate(region.mask.view(np.uint8), np.ones((side, side), np.uint8))
    return any((halo & other.mask).any() for other in others)
