"""Signs that a file was cut off, in formats for which FFmpeg reports an ordinary end."""

from __future__ import annotations

from pathlib import Path

_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"


def is_cut_off(path: Path, container: str) -> bool:
    """`container` is FFmpeg's name for the format."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(128)
        file.seek(max(0, size - 64))
        tail = file.read()
    if container == "gif":
        return b"\x00;" not in tail  # the trailer
    if container == "mpegts":
        return all(size % packet for packet in (188, 192, 204))
    return container == "matroska" and size < _stated_size(head)


def _stated_size(head: bytes) -> int:
    """A Matroska file's size by its header, or 0 if it was written as a stream."""
    before, _, after = head.partition(_MATROSKA_SEGMENT)
    if not after:
        return 0
    width = 9 - after[0].bit_length()  # the leading zeros of a number tell its width
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(after[:width]) & unknown
    return 0 if length == unknown else len(before) + len(_MATROSKA_SEGMENT) + width + length
