"""The errors that users see. Each message is one sentence that names the cause."""


class HybridVrpError(Exception):
    """Base of every error that hybrid-vrp raises on purpose."""

    exit_code = 2


class InputError(HybridVrpError, ValueError):
    """A file, a value or an option cannot be used as given."""


class InfeasibleError(HybridVrpError):
    """No feasible plan exists, or none was found; the message says which."""

    exit_code = 3
