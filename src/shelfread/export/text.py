"""A reading as plain text."""

from collections import Counter

from shelfread import layout
from shelfread.geometry import from_quads
from shelfread.results import Reading


def as_text(reading: Reading) -> str:
    """A line for each line, and an empty one between blocks.

    A line that repeats shows its count where it first stands, and a block of nothing but such lines is not repeated.
    """
    words = reading.words
    blocks = layout.blocks(from_quads([word.quad for word in words]))

    def identity(line: layout.Line) -> tuple[int, ...]:
        return tuple(-1 - index if (group := words[index].group) is None else group for index in line)

    counts, shown, paragraphs = Counter(identity(line) for block in blocks for line in block), set(), []
    for block in blocks:
        if shown.issuperset(map(identity, block)):
            continue
        lines = {}
        for line in block:
            name = identity(line)
            text = " ".join(words[i].text if group < 0 else reading.groups[group].text for i, group in zip(line, name, strict=True))
            lines[name] = f"{text} x{counts[name]}" if counts[name] > 1 and name not in shown else text
        shown.update(lines)
        paragraphs.append("\n".join(lines.values()))
    return "\n\n".join(paragraphs)
