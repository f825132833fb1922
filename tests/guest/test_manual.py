"""The manual's examples that need a machine to themselves."""

from support.guest import GuestCase
from support.scenes import with_its_scenes


@with_its_scenes
class WithoutPmu(GuestCase):
    machine = "amd64"
    options = ("--smp", "4")


@with_its_scenes
class Haswell(GuestCase):
    machine = "haswell"
