"""Where the add-ins' own sources are."""

from pathlib import Path


def addin_folder() -> Path:
    """The folder `addin`: inside the package when installed from a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    shipped = package / "addin"
    return shipped if shipped.is_dir() else package.parent / "addin"
