"""Running one job over many files, on local processes or a Dask cluster, and resuming it.

A job is a frozen dataclass at the top level of a module, so that it can be pickled. Its `repr`
counts towards staleness, so its fields are the options that change the output.

`job(detector, source, target)` writes one file. `target` is a scratch path with the right suffix,
which the batch moves into place. To fail, it raises; the file is named and the rest go on. An
output that it finished before raising (the good part of a truncated video) is kept, and tried again
on the next run. It should use no more threads than `cv2.getNumThreads()`.

A command gets `--jobs`, `--scheduler` and `--force`, the progress bar and the exit status from
`salplug.cli.batches`, as `salplug.cli.detect` shows.
"""

from salplug.batch.runner import Batch, open_batch
from salplug.batch.work import Job, Work

__all__ = ["Batch", "Job", "Work", "open_batch"]
