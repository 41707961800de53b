"""The errors that name their cause in one line."""


class SalplugError(Exception):
    """Something that the user can put right."""


class InputError(SalplugError, ValueError):
    """A file, source or array cannot be used."""


class RecipeError(SalplugError, ValueError):
    """A recipe is malformed, or names a part or option that does not exist."""


class PartError(SalplugError, ValueError):
    """A prior, feature, fusion or edge detector failed or broke its contract."""


def one_line(error: BaseException) -> str:
    """Describe an error for a user, with its type only where the text alone may not do."""
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    elif isinstance(error, SalplugError):
        text = str(error)
    else:
        text = f"{type(error).__name__}: {error}"
    return " ".join(text.splitlines())
