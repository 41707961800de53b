"""Running a detector over a source of video, and saving what it finds."""

from salplug.runner.saving import process_video, save
from salplug.runner.steps import Moment, Run, stream

__all__ = ["Moment", "Run", "process_video", "save", "stream"]
