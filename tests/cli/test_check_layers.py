"""tools/check-layers, on small trees that each have one fault."""

import subprocess

from support.host import TOP, HostCase

SOUND = {
    "include/percore/base/text.h": "/* Text. */\nint text_width(void);\n",
    "src/base/text.c": '#include "percore/base/text.h"\nint text_width(void)\n{\n}\n',
    "include/percore/report/grid.h": "/* Grids. */\nint grid_draw(void);\n",
    "src/report/grid.c": '#include "percore/base/text.h"\n#include "cell.h"\nint grid_draw(void)\n{\n}\n',
    "src/report/cell.h": "/* Cells. */\n",
    "src/report/cell.c": '#include "cell.h"\n',
}
CALLS_GRID = "int cell_draw(void)\n{\n    return grid_draw();\n}\n"


class Layers(HostCase):
    def check(self, changes):
        for name, text in (SOUND | changes).items():
            (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
            (self.directory / name).write_text(text)
        done = subprocess.run([TOP / "tools/check-layers"], cwd=self.directory, capture_output=True, text=True)
        self.assertEqual(done.returncode != 0, bool(done.stdout + done.stderr))
        return done.stdout + done.stderr

    def test_a_sound_tree_passes(self):
        self.assertEqual(self.check({}), "")

    def test_a_layer_that_includes_a_later_one(self):
        faults = self.check({"src/base/file.c": '#include "percore/report/grid.h"\n'})
        self.assertIn("base may not depend on report", faults)

    def test_a_cycle_of_includes(self):
        faults = self.check({"src/report/cell.c": '#include "percore/report/grid.h"\n'})
        self.assertIn("files depend on each other in a cycle", faults)

    def test_a_cycle_that_no_include_shows(self):
        self.assertIn("src/report/cell.c uses grid_draw", self.check({"src/report/cell.c": CALLS_GRID}))

    def test_a_cycle_of_folders(self):
        faults = self.check({
            "src/report/page.c": '#include "report/html/tag.h"\n',
            "src/report/html/tag.h": '/* Tags. */\n#include "report/cell.h"\n',
        })
        self.assertIn("folders depend on each other in a cycle", faults)

    def test_a_private_header_of_another_layer(self):
        self.assertIn("private to its layer", self.check({"src/cli/main.c": '#include "report/cell.h"\n'}))

    def test_curses_outside_the_terminal_layer(self):
        self.assertIn("may include curses", self.check({"src/ui/ui.c": "#include <curses.h>\n"}))

    def test_a_header_that_does_not_say_what_it_is_for(self):
        self.assertIn("must start with", self.check({"src/report/cell.h": "#pragma once\n"}))

    def test_a_crowded_folder(self):
        self.assertIn("has 23 source files", self.check({f"src/cli/part{it}.c": "" for it in range(23)}))
