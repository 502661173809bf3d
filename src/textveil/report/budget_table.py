"""One text's budget as a table for the terminal."""

from rich import box
from rich.table import Table
from rich.text import Text

from textveil.release.budgets import Budget

_BAR_WIDTH = 12
_HEADINGS = {
    "information": ("Inform.", ".1f"),
    "part-of-speech": ("POS", ".1f"),
    "entity": ("Entity", ".0f"),
    "sentence-difference": ("Sent.", ".3f"),
    "word-importance": ("Word", ".3f"),
}


def budget_table(budget: Budget) -> Table:
    scorers = list(budget.words[0].scores)
    masked = any(word.masked for word in budget.words)
    caption = f"Total ε = {budget.text_epsilon:g}." + " * Masked before the mechanism." * masked
    table = Table(
        box=box.SIMPLE_HEAD, caption=caption, caption_justify="left", collapse_padding=True, pad_edge=False
    )
    table.add_column("Token", overflow="fold")
    for heading in [*(_HEADINGS[name][0] for name in scorers), *["Score"] * bool(scorers), "ε"]:
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("", style="cyan", no_wrap=True)
    largest = max(word.epsilon or 0 for word in budget.words) or 1
    for word in budget.words:
        eighths = round((word.epsilon or 0) / largest * _BAR_WIDTH * 8)
        table.add_row(
            Text(word.word + "*" * word.masked),
            *(format(word.scores[name], _HEADINGS[name][1]) for name in scorers),
            *([] if word.score is None else [f"{word.score:.4f}"]),
            "kept" if word.epsilon is None else f"{word.epsilon:.3f}",
            "█" * (eighths // 8) + " ▏▎▍▌▋▊▉"[eighths % 8],
        )
    return table
