"""The working of a calculation, declared once and written in many ways.

model      steps and series: quantities that have a formula or a source
words      sentences and equations that follow the numbers
fitting    what is fitted to what, and the figures that can be taken from a fit
fit_steps  the steps of a least-squares fit, as the course defines them
document   all of that with its numbers in, and as plain text
rounds     the rounds of the procedure, for `LSQ_STEPS` and `xlfit fit`
"""
