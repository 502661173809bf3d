"""The command that makes the release which a setting stands for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from textveil.comparison.grid import Setting
from textveil.comparison.sample import Source
from textveil.plumbing.command_lines import command, flags, free_path, path_word


@dataclass(frozen=True, repr=False)
class WordFile:
    """The entries of a list, with the file that a command can name for them."""

    path: Path
    words: list[str]

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)


@dataclass(frozen=True)
class Commands:
    """`shared` are the comparison's flags that `privatize` needs too. A lexicon in memory is not `usable`."""

    source: Source
    shared: dict[str, object]
    usable: bool

    def privatize(self, setting: Setting) -> str | None:
        """None for a mechanism that no command line can name."""
        entrant = setting.entrant
        if entrant.reference is None or not self.usable:
            return None
        chosen: dict[str, object] = {
            "mechanism": entrant.reference,
            "param": [f"{name}={value}" for name, value in entrant.given.items()],
            "epsilon": setting.native and f"{setting.native:.12g}",
            "allocate": entrant.allocate != "even" and entrant.allocate,
        }
        if entrant.mechanism.language_model and entrant.allocate == "even":
            chosen |= {"vectors": None, "encode_words": None}
        return self.line(chosen, f"{entrant.name} {chosen['allocate'] or ''} {setting.native or 0:.3g}")

    def line(self, chosen: dict[str, object], title: str) -> str:
        """The output is named by `title`, so that the commands of two settings write two files."""
        source, names = self.source, [column.name for column in self.source.texts]
        path = source.path or Path("YOUR_FILE.csv")
        suffix = path.suffix if path.suffix[1:].lower() == source.format else f".{source.format}"
        tag = "_".join(re.findall(r"[A-Za-z0-9]+(?:[.-][A-Za-z0-9]+)*", title))[:60]
        output = free_path(path.with_name(f"{path.stem}.private.{tag}{suffix}"), suffix)
        # A lone column may have no header, and its name would then be a private text.
        columns = {"column": [] if names == ["text"] or source.lone else names}
        given = columns | chosen | {"drop": source.dropped} | self.shared | chosen
        return command("privatize", path_word(path), "-o", path_word(output), *flags(given))
