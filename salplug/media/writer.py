"""Writing video so that no frame, and no earlier file, is lost."""

from __future__ import annotations

import logging
import math
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np

from salplug.errors import InputError
from salplug.files import protect, replacing
from salplug.media.encoder import Encoder, format_of
from salplug.media.reader import VideoReader
from salplug.media.threads import Behind

log = logging.getLogger(__name__)


class VideoWriter:
    """Encodes frames, on a thread of its own, as MP4, MOV, MKV, WebM or GIF.

        with VideoReader("in.mov") as video, VideoWriter("out.mp4", like=video) as out:
            for frame in video:
                out.write(255 - frame.image, frame.time)

    `like` is a reader that has not been iterated yet; its sound, rate and colours are kept.
    The first frame sets the size, and frames of another size are letterboxed.

    The file appears when the writer closes, and never without frames. If the block raises, the
    frames so far are still saved: at `path`, or beside it if an earlier file is there.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        like: VideoReader | None = None,
        rate: float | None = None,
    ) -> None:
        self.path = Path(path)
        form = format_of(self.path)
        protect([like.path if like else None], [self.path])
        if rate is None:
            rate = like.rate if like else 30.0
        if not 0 < rate < math.inf:
            raise InputError(f"a frame rate must be above zero, not {rate}")
        self._like, self._interval = like, 1 / rate
        self._time: float | None = None
        self._frames = 0
        self._broken = self._closed = False
        with ExitStack() as stack:
            self._scratch = stack.enter_context(saved_even_in_part(self.path))
            self._scratch.open("ab").close()  # fail now, not after the first slow frame
            self._encoder = Encoder(self._scratch.absolute(), form, rate, like)
            self._saving = stack.pop_all()
        self._thread = Behind("encode")

    def write(self, image: np.ndarray, time: float | None = None) -> None:
        """Add a uint8 BGR or grey frame at `time` seconds, by default one interval on."""
        if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,)):
            raise InputError(f"a frame must be uint8 BGR or grey, not {image.dtype} {image.shape}")
        if image.size == 0:
            raise InputError("a frame cannot be empty")
        if time is None:
            time = 0.0 if self._time is None else self._time + self._interval
        self._time = time
        # Either way a new array, so the caller may reuse its own at once.
        bgr = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image.copy()
        self._thread.submit(partial(self._guarded, partial(self._add, bgr, time)))

    def close(self) -> None:
        self.__exit__(None, None, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if not self._closed:
            self._closed = True
            # On the encoding thread, where Ctrl-C cannot cut the file's index short.
            self._thread.close(partial(self._save, complete=error is None))

    def _add(self, bgr: np.ndarray, time: float) -> None:
        self._encoder.add(bgr, time)
        self._frames += 1

    def _finish(self) -> None:
        assert self._time is not None
        like, end = self._like, self._time + self._interval
        if like and like.last_time == self._time:
            self._encoder.finish(like.end_time, sound_end=math.inf)
        else:
            self._encoder.finish(end, sound_end=end)

    def _guarded(self, job: Callable[[], None]) -> None:
        if self._broken:
            return
        self._broken = True
        try:
            job()
        except av.FFmpegError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from None
        self._broken = False

    def _save(self, *, complete: bool) -> None:
        with suppress(_Unfinished), self._saving:
            playable = False
            try:
                if self._frames:
                    self._guarded(self._finish)
                    playable = not self._broken
            finally:
                if not playable:
                    with suppress(av.FFmpegError):
                        self._encoder.abandon()
                    if self._scratch.is_file():
                        self._scratch.unlink()
            if not (complete and playable):
                raise _Unfinished


class _Unfinished(Exception):
    pass


@contextmanager
def saved_even_in_part(path: Path) -> Iterator[Path]:
    """Like `replacing`, but what a failing block wrote is kept, under a name that is free."""
    with replacing(path) as scratch:
        try:
            yield scratch
        except BaseException:
            if scratch.is_file() and scratch.stat().st_size:
                spares = (path.with_stem(f"{path.stem}.partial{n or ''}") for n in count())
                target = path if not path.exists() else next(p for p in spares if not p.exists())
                scratch.replace(target.resolve())
                if target != path:
                    log.warning("%s is left as it was; the part that is done is %s", path, target)
            raise
