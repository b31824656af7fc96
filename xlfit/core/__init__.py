"""The mathematics: NumPy and the standard library only; no cells and no files."""
