"""Numbers and names as a reader sees them."""

UNDEFINED = "\N{EN DASH}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float | None) -> str:
    """In whole points, but never 0% or 100% for a share that is not."""
    if share is None:
        return UNDEFINED
    if 0 < share < 0.01 or 0.99 < share < 1 - 1e-9:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:.0%}"


def decimal(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:z.2f}"


def quoted(name: str) -> str:
    return f"\N{LEFT DOUBLE QUOTATION MARK}{name}\N{RIGHT DOUBLE QUOTATION MARK}"


def encodable(text: str) -> str:
    """A file's name may hold bytes that are no characters, which neither JSON nor HTML can carry."""
    return text.encode(errors="replace").decode()
