"""Trees for --sysroot from the descriptions in tests/data/machines.

In a description, "== PATH" starts a file, whose content follows, and "== PATH -> TARGET" is a link.
The lines before the first of them say what is special about the machine.
"""

from pathlib import Path

from .host import TOP

DESCRIPTIONS = TOP / "tests/data/machines"


def unpack(name, directory):
    """Makes the tree of NAME.machine in a folder NAME of `directory`, anew, and returns its path."""
    root = Path(directory) / name
    for entry in (DESCRIPTIONS / f"{name}.machine").read_text().split("\n== ")[1:]:
        heading, _, content = entry.partition("\n")
        relative, _, target = heading.partition(" -> ")
        path = root / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if target:
            path.symlink_to(target)
        else:
            path.write_text(content.rstrip("\n") + "\n")
    return root
