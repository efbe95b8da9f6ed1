def apply(x: int) -> int:
    return 2 * x
