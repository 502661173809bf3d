"""A receipt in a few lines for the terminal."""

from textveil.core.receipt import Receipt

# Beyond this, e^ε exceeds 20,000, and the bound alone rules out almost nothing.
_WEAK_EPSILON = 10

_KINDS = {
    "pure": "pure differential privacy",
    "metric": "metric differential privacy, which hides a word well only among similar ones",
    "partial": "PARTIAL. Some of the text is exposed",
    "none": "NONE",
}


def summarise(receipt: Receipt) -> str:
    promise = receipt.guarantee
    lines = [f"Guarantee: {_KINDS[promise.kind]} ({receipt.mechanism['name']})."]
    bounds = {
        "a word": promise.epsilon_per_word,
        "a text": promise.epsilon_per_text,
        "a person": promise.epsilon_per_person,
    }
    if figures := [f"{bound:,.6g} {unit}" for unit, bound in bounds.items() if bound is not None]:
        lines.append(f"  At worst, ε is {', '.join(figures)}.")
    if promise.epsilon_per_text is None:
        lines += [f"  {note}" for note in promise.notes]
    elif promise.epsilon_per_text > _WEAK_EPSILON:
        lines.append("  For a whole text that is a weak formal promise: its topic and common words may show.")
    return "\n".join([*lines, "Exposed:", *(f"  - {item}" for item in promise.exposed)])
