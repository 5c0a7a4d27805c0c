"""Formats numbers for display. Rounding happens here and nowhere else."""

import math


def decimals_for(*values: float | None, digits: int = 3) -> int:
    """Return the decimals that show the largest of these values to a few digits."""
    largest = max((abs(value) for value in values if value), default=1.0)
    return min(max(digits - 1 - math.floor(math.log10(largest)), 0), 12)


def show(value: float, decimals: int, *, share: bool = False, signed: bool = False) -> str:
    """Write a number to so many decimals; a share becomes a percentage of the same precision."""
    sign = "+" if signed else "z"  # A signed number keeps its sign when it rounds to 0.
    if abs(value) >= 1e12:
        return f"{value:{sign}.3g}"
    if share:
        return f"{value:{sign},.{max(decimals - 2, 0)}%}"
    return f"{value:{sign},.{decimals}f}"


def show_share(value: float) -> str:
    """Write a percentage that is never 0% or 100% by rounding alone."""
    nearest_end = min(abs(value), abs(1 - value))
    return show(value, max(decimals_for(nearest_end, digits=1), 3), share=True)


def show_against(
    value: float, limit: float, *, share: bool = False, digits: int = 3
) -> tuple[str, str]:
    """Write a value and its limit, with enough decimals to tell them apart."""
    decimals = max(decimals_for(value, limit, digits=digits), 3 * share)
    if isinstance(value, int):
        decimals = 0
    while decimals < 9 and value != limit and round(value, decimals) == round(limit, decimals):
        decimals += 1
    exact = next((places for places in range(9) if round(limit, places) == limit), 9)
    shown = exact if share or abs(limit) >= 1 or not limit else max(exact, 2)
    return show(value, decimals, share=share), show(limit, shown, share=share)


def show_p(p_value: float) -> str:
    return "p<0.0001" if p_value < 1e-4 else f"p={p_value:.2g}"


def round_up(number: float) -> int:
    """Round an estimate up to two significant digits."""
    unit = 10 ** max(math.floor(math.log10(max(number, 1))) - 1, 0)
    return int(math.ceil(number / unit) * unit)
