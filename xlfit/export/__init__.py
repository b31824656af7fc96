"""A document as a Word or LaTeX file, and a diagram as a picture.

`layout` decides what a write-up holds and how wide it is, and `equations` how a formula is set and where it breaks.
`word` and `latex` only spell the outcome. `picture` draws the graphs of both, and the plot of `xlfit fit`.
"""
