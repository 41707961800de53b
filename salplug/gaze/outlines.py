"""Regions as COCO JSON polygons, which come back as the same pixels.

A pixel belongs to a polygon when its centre does, and the top left pixel spans 0 to 1.
"""

from __future__ import annotations

import json
import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from skimage.measure import find_contours

from salplug.errors import InputError
from salplug.gaze.maps import check_aspect
from salplug.gaze.names import listing, match
from salplug.images import Size

MAX_BYTES = 500 * 10**6


class Outlines:
    """Collects the regions of any number of images."""

    def __init__(self) -> None:
        self._images: list[dict[str, Any]] = []
        self._annotations: list[dict[str, Any]] = []
        # A region's name is its category, because every annotation tool keeps those.
        self._categories: dict[str, int] = {}

    def add(self, name: str, size: Size, regions: Mapping[str, np.ndarray]) -> None:
        image_id = len(self._images) + 1
        self._images.append(
            {"id": image_id, "file_name": name, "width": size[0], "height": size[1]}
        )
        for label, mask in regions.items():
            self._annotations.append(
                {
                    "id": len(self._annotations) + 1,
                    "image_id": image_id,
                    "category_id": self._categories.setdefault(label, len(self._categories) + 1),
                    "segmentation": polygons(mask),
                    "area": int(np.count_nonzero(mask)),
                    "bbox": cv2.boundingRect(mask.view(np.uint8)),
                    "iscrowd": 0,
                }
            )

    def as_json(self) -> str:
        categories = [{"id": number, "name": name} for name, number in self._categories.items()]
        coco = {"images": self._images, "categories": categories, "annotations": self._annotations}
        return json.dumps(coco) + "\n"


class Regions:
    """A COCO file of polygons or boxes, ours or any annotation tool's."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path)
        if self._path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than {MAX_BYTES // 10**6} MB")
        self._images: dict[str, Size] = {}
        self._shapes: defaultdict[str, list[tuple[str, list[np.ndarray]]]] = defaultdict(list)
        try:
            self._index(json.loads(self._path.read_bytes()))
        except KeyError as error:
            raise InputError(f"{path}: not COCO JSON, since {error} is missing") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except (ValueError, TypeError, AttributeError, RecursionError, OverflowError) as error:
            raise InputError(f"{path}: not COCO JSON ({error})") from None

    def on(self, name: str, size: Size, *, only: bool = True) -> dict[str, np.ndarray]:
        """Masks by name for the image with this file name and (width, height).

        An image that is the `only` one takes the regions of a file of one image, whatever its name.
        """
        found = match(name, self._images)
        if found is None and not (only and len(self._images) == 1):
            raise InputError(f"{self._path} has no image {name!r}, only {listing(self._images)}")
        found = found or next(iter(self._images))
        drawn = self._images[found]
        check_aspect(f"the picture outlined in {self._path}", drawn[::-1], size[::-1])
        scale = np.divide(size, drawn)
        uses = Counter(label for label, _ in self._shapes[found])
        regions: dict[str, np.ndarray] = {}
        for label, rings in self._shapes[found]:
            numbered = (f"{label} {n}" for n in range(1, 2 * len(self._shapes[found]) + 1))
            if uses[label] > 1:
                label = next(n for n in numbered if n not in regions and n not in uses)
            regions[label] = rasterise([ring * scale for ring in rings], size)
        return regions

    def _index(self, coco: dict[str, Any]) -> None:
        file_names = {}
        for image in coco["images"]:
            name = file_names[str(image["id"])] = str(image["file_name"])
            size = int(image["width"]), int(image["height"])
            if min(size) < 1 or name in self._images:
                raise InputError(f"the image {name!r} comes twice or has no size")
            self._images[name] = size
        categories = {
            str(entry["id"]): "" if entry["name"] is None else str(entry["name"]).strip()
            for entry in coco.get("categories", ())
        }
        for number, annotation in enumerate(coco["annotations"], 1):
            if (image := file_names.get(str(annotation["image_id"]))) is None:
                raise InputError(f"annotation {number} belongs to an image that is not listed")
            label = categories.get(str(annotation.get("category_id"))) or str(number)
            self._shapes[image].append((label, _rings(annotation, number)))


def _rings(annotation: dict[str, Any], number: int) -> list[np.ndarray]:
    shapes = annotation.get("segmentation")
    if isinstance(shapes, dict):
        raise InputError(f"annotation {number} is a run-length mask; export polygons instead")
    if not shapes:
        x, y, width, height = map(float, annotation["bbox"])
        shapes = [[x, y, x + width, y, x + width, y + height, x, y + height]]
    rings = [np.array(shape, np.float64).ravel() for shape in shapes]
    if any(len(ring) < 6 or len(ring) % 2 or not (abs(ring) < 1e9).all() for ring in rings):
        raise InputError(f"annotation {number} is not a list of polygons [x1, y1, x2, y2, ...]")
    return [ring.reshape(-1, 2) for ring in rings]


def polygons(mask: np.ndarray) -> list[list[float]]:
    """One polygon for each connected part. COCO has no holes, so a slit joins each to the rim."""
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    found = []
    for label in range(1, count):
        left, top, width, height, _ = boxes[label]
        part = np.pad(labels[top : top + height, left : left + width] == label, 1)
        contours = find_contours(part, 0.5, fully_connected="high")
        # Dropping the points along straight runs moves no edge across a pixel's centre.
        rings = [_corners(contour[:-1, ::-1] + (left - 0.5, top - 0.5)) for contour in contours]
        rim, *holes = sorted(rings, key=lambda ring: ring[:, 1].min())
        for hole in holes:
            at = int(np.abs(rim - hole[0]).sum(axis=1).argmin())
            rim = np.vstack([rim[: at + 1], hole, hole[:1], rim[at:]])
        found.append(rim.ravel().tolist())
    return found


def _corners(ring: np.ndarray) -> np.ndarray:
    (ax, ay), (bx, by) = ((np.roll(ring, step, axis=0) - ring).T for step in (1, -1))
    return ring[ax * by != ay * bx]


def rasterise(rings: list[np.ndarray], size: Size) -> np.ndarray:
    """The union of polygons, as 0 or 255. OpenCV's own fill adds every pixel an edge touches."""
    width, height = size
    mask = np.zeros((height, width), np.uint8)
    for ring in rings:
        ends = np.stack([ring, np.roll(ring, -1, axis=0)], axis=1)
        downwards = np.take_along_axis(ends, ends[..., 1:].argsort(axis=1), axis=1)
        (x0, y0), (x1, y1) = downwards.transpose(1, 2, 0)
        first, last = (np.ceil(y - 0.5).clip(0, height).astype(np.intp) for y in (y0, y1))
        edge = np.repeat(np.arange(len(ring)), last - first)
        row = np.arange(len(edge)) + (last - np.cumsum(last - first))[edge]
        x = x0[edge] + (row + 0.5 - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
        column = np.ceil(x - 0.5).clip(0, width).astype(np.intp)
        order = np.lexsort((column, row))
        for y, start, stop in zip(row[order][::2], *column[order].reshape(-1, 2).T, strict=True):
            mask[y, start:stop] = 255
    return mask
