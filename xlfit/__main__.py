"""`python -m xlfit`."""

from xlfit.cli import start

if __name__ == "__main__":
    raise SystemExit(start())
