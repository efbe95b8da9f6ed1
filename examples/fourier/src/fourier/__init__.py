"""A library whose backends are plugins."""

import lazyplug

registry = lazyplug.Registry([], discover="fourier_plugins")


def spectrum(samples: list[float]) -> list[float]:
    """The strength of each frequency, from the best backend that takes this many samples."""
    lengths = "power of two" if len(samples).bit_count() == 1 else "other"
    backends = registry.providers("fourier.backend/1", lengths=lengths)
    if not backends:
        raise LookupError(f"no installed backend takes {len(samples)} samples")
    strengths: list[float] = backends[0].spectrum(samples)
    return strengths
