"""Markdown tables, printed row by row."""


def header(*titles: str) -> None:
    row(*titles)
    print("|" + "---|" * len(titles))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def ms(seconds: float) -> str:
    return f"{1e3 * seconds:,.0f}" if seconds >= 0.1 else f"{1e3 * seconds:.3g}"
