"""Units of time, length and mass, which convert into one another, and currencies, which do not."""

CURRENCIES = ("£", "$", "€", "¥", "₹")
LEAST_GROUPED = 10_000  # so that a year has no comma

_SPELLINGS = {
    "sec": "secs second seconds",
    "min": "mins minute minutes",
    "h": "hr hrs hour hours",
    "cm": "centimetres centimeters",
    "m": "metre metres meter meters",
    "km": "kms kilometre kilometres kilometer kilometers",
    "ft": "feet",
    "mi": "mile miles",
    "g": "gram grams",
    "kg": "kilo kilos kilogram kilograms",
    "lb": "lbs",
    "£": "gbp pound pounds quid",
    "$": "usd dollar dollars bucks",
    "€": "eur euro euros",
    "%": "percent",
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in (unit, *words.split())}
# "30m" is minutes beside "2h", and metres beside "2km".
_SIZES: tuple[dict[str, float], ...] = (
    {"sec": 1 / 60, "min": 1, "m": 1, "h": 60},
    {"cm": 0.01, "m": 1, "km": 1000, "ft": 0.3048, "mi": 1609.344},
    {"g": 0.001, "kg": 1, "lb": 0.45359237},
)


def known_unit(word: str) -> str:
    """Its standard spelling, or nothing."""
    return _UNITS.get(word.lower(), "")


def conversion(unit: str, target: str) -> float | None:
    """What to multiply by, or None if the one cannot be turned into the other."""
    unit, target = _standard(unit), _standard(target)
    if unit == target:
        return 1
    return next((sizes[unit] / sizes[target] for sizes in _SIZES if unit in sizes and target in sizes), None)


def is_convertible(unit: str) -> bool:
    return any(known_unit(unit) in sizes for sizes in _SIZES)


def with_unit(number: float, unit: str) -> str:
    """To two decimal places at most."""
    digits = f"{number:.2f}" if abs(number) < LEAST_GROUPED else f"{number:,.2f}"
    digits = digits.removesuffix(".00")
    if unit in CURRENCIES:
        return unit + digits
    if "." in digits:
        digits = digits.removesuffix("0")
    return digits + unit if unit.startswith(("/", "%")) else f"{digits} {unit}".strip()


def _standard(unit: str) -> str:
    return known_unit(unit) or unit.lower().removesuffix("s")
