"""The manual's examples that need a PMU, and such commands of the README and the recipes."""

from support.guest import SiliconCase, in_guest
from support.manual import commands_of, needs_pmu
from support.scenes import ON_TERMINAL, with_its_scenes

COMMANDS = [it for name in ("README.md", "recipes.md") for it in commands_of(name) if needs_pmu(it)]
# The programs may run on any CPU, so all get one rate. Otherwise chance would decide a comparison of two.
STAND_INS = """sim 'rate cpu 0xc0 all 7200000000'
for it in app old new; do printf '#!%s\\nexec regions spin solve 200' $(which sh) >$it; chmod +x $it; done"""


@with_its_scenes
class SapphireRapids(SiliconCase):
    machine = "sapphirerapids"


@with_its_scenes
class Zen4(SiliconCase):
    machine = "zen4"

    @in_guest(*(f"{ON_TERMINAL}{STAND_INS}\ncat >command <<'END'\n{it}\nEND\nshow" for it in COMMANDS))
    def test_the_commands_run(self, *results):
        self.assertGreater(len(results), 1)
        for result in results:
            self.assertRegex(result.expect().stdout, r"(?m)^\S.* +~?\d")
