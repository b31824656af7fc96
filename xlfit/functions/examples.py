"""The data of the functions' examples."""


def column(*cells: float) -> list[list[float]]:
    return [[float(cell)] for cell in cells]


# Resistance by voltmeter and ammeter: I in mA against U in V.
CURRENT = column(0.00, 2.00, 4.01, 6.05, 7.85, 9.60, 11.83, 13.75, 16.02, 18.10, 19.94)
VOLTAGE = column(*range(11))
RESISTANCE = (CURRENT, VOLTAGE)
SLIPPED = ([*CURRENT[:3], [60.5], *CURRENT[4:]], VOLTAGE)

# A simulated decay.
DECAY = (column(10.1, 6.0, 3.7, 2.2, 1.4, 0.8), column(1, 2, 3, 4, 5, 6))
