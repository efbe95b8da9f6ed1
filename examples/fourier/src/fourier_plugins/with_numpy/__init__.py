import numpy as np


def spectrum(samples: list[float]) -> list[float]:
    return [float(strength) for strength in np.abs(np.fft.rfft(samples))]
