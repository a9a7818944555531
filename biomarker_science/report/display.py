"""Numbers as a reader sees them, the same in tables, figures and sentences."""


def percent(share: float) -> str:
    """One decimal; never rounded to 0% or 100%, which would claim no exceptions."""
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1:
        return ">99.9%"
    return f"{share:.1%}"


def stated_percent(share: float) -> str:
    """A share that someone typed, with the digits that they gave."""
    return f"{share * 100:.10g}%"


def decimal(value: float) -> str:
    return f"{value:z.3f}"


def number(value: float) -> str:
    """A measured value or a threshold, with enough digits to be typed back in."""
    return f"{value:z.15g}"


def tidied(value: float) -> float:
    """To ten digits, which sheds what arithmetic leaves in the last: -0.959899999999999."""
    return float(f"{value:.10g}")


def count(value: float) -> str:
    return f"{value:,.0f}"


def p_value(p: float) -> str:
    return "<0.0001" if p < 0.0001 else f"{p:.4f}"


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def duration(seconds: float) -> str:
    """An estimate, no finer than it deserves."""
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 1.5 * length:
            return f"about {counted(round(seconds / length), unit)}"
    return "about a minute" if seconds >= 40 else "less than a minute"
