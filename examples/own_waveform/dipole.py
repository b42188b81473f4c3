import numpy as np

SOLAR_MASS_SECONDS = 4.925491e-6


def dipole(frequencies, chirp_mass, beta):
    """A phase of order -1PN, such as dipole radiation would add."""
    return np.exp(1j * beta * (np.pi * SOLAR_MASS_SECONDS * chirp_mass * frequencies) ** (-7 / 3))
