"""Reading and writing pictures and video. Nothing here knows of saliency."""

# A folder is searched for these. A file that is named directly is read whatever its suffix.
VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg"}
    | {".mts", ".ogv", ".ts", ".webm", ".wmv", ".y4m"}
)
