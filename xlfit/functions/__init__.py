"""The `LSQ_` worksheet functions, one module for each group of the manual."""
