def apply(x: int) -> int:
    return -x
