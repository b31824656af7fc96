"""Least squares for any formula y = φ(x; parameters).

model, start           what the formula and the user say of the parameters
problem                residuals and derivatives, and the best linear parameters for given nonlinear ones
descent                from a start to the nearest minimum, within a trust region
guesses                starts where the user gave none, from the sizes that the formula and the data imply
equivalent_solutions   which of equally good minima is the answer
convergence            whether the end of a descent is a minimum, smooth or nonsmooth, and if not, why
minimise               all these in turn
profile                confidence limits that do not assume a linear model
"""
