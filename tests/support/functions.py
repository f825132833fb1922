"""Building tests/programs/shares.c in many ways, and reading tables by function."""

from .host import TOP, HostCase
from .rights import needs_task_counting

SOURCE = TOP / "tests/programs/shares.c"
TIME = "CPU time [s]"
BY_FUNCTION = ["--by", "function", "--top", 0]


def share_percent(table, file=None, **fields):
    """Of the CPU time outside `idle`, for all functions with these fields. `file` may be the end of a path."""
    times = table.metric(TIME).value
    columns = [it for it in table.columns_of(**fields) if not file or table.key(it).get("file", "").endswith(file)]
    return 100 * sum(times[it] for it in columns) / sum(value for it, value in times.items() if it != "idle")


def heavy_percent(table):
    """Of the two functions' time. The rest of a run grows with the machine's load."""
    heavy, light = (share_percent(table, name=f"{name}_function") for name in ("heavy", "light"))
    assert heavy + light > 0, table["columns"]
    return 100 * heavy / (heavy + light)


@needs_task_counting
class FunctionCase(HostCase):
    def build(self, name, *flags, source=SOURCE, compiler="gcc"):
        self.tool(compiler, "-O2", "-D_GNU_SOURCE", "-pthread", *flags, "-o", name, source)
        return self.directory / name

    def tool(self, *command):
        return self.finish(self.start(*command)).expect().stdout

    def functions(self, *command, options=("--task",), **keywords):
        return self.stat(*BY_FUNCTION, *options, "--", *command, **keywords).table()

    def assert_70_to_30(self, table, file):
        self.assertAlmostEqual(heavy_percent(table), 70, delta=3)
        both = sum(share_percent(table, file, name=f"{name}_function") for name in ("heavy", "light"))
        self.assertGreater(both, 70, table["keys"][:5])

    def assert_nameless(self, table, file, reason):
        """Nearly all time stands under the file's name, and no function of that file has a name."""
        keys = [key for key in table["keys"] if key.get("file", "").endswith(f"/{file}")]
        self.assertEqual([key["name"] for key in keys if not key["name"].endswith("@plt")], [file])
        self.assertRegex(keys[0]["nameless"], reason)
        self.assertRegex(" ".join(table["notes"]), f"{file}.*{reason}")
        self.assertGreater(share_percent(table, name=file), 60)
