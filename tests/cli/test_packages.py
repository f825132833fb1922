"""tools/packages names what is missing as the machine's package manager calls it."""

import shutil

from support.host import TOP, HostCase


class Packages(HostCase):
    uses_the_build = False

    def run_with(self, manager, action, status):
        """No header is found, and the manager only notes how it was called."""
        for tool in "bash", "sort", "env", "cc", "make":
            (self.bin / tool).unlink(missing_ok=True)
            (self.bin / tool).symlink_to(shutil.which(tool))
        self.write("bin/sudo", '#!/bin/sh\nexec "$@"\n').chmod(0o755)
        script = self.write(f"bin/{manager}", f'#!/bin/sh\necho "$*" >called\nexit {status}\n')
        script.chmod(0o755)
        command = TOP / "tools/packages", action, "build", "test"
        result = self.finish(self.start(*command, env={"PATH": str(self.bin), "CPPFLAGS": "-nostdinc"}))
        script.unlink()
        return result

    def test_each_manager_gets_its_own_names(self):
        for manager, (verb, *names) in {
            "apt-get": ["install", "libinih-dev", "libncurses-dev", "libcmocka-dev", "python3"],
            "dnf": ["install", "inih-devel", "ncurses-devel", "libcmocka-devel", "python3"],
            "pacman": ["-S", "libinih", "ncurses", "cmocka", "python"],
            "zypper": ["install", "libinih-devel", "libjansson-devel", "libcmocka-devel", "python3"],
        }.items():
            with self.subTest(manager):
                advice = self.run_with(manager, "check", 0).expect(1).stderr
                self.assertIn(f"sudo {manager} {verb} ", advice)
                self.assertLessEqual(set(names), set(advice.split()))
                self.run_with(manager, "install", 0).expect()
                self.assertLessEqual({verb, *names}, set((self.directory / "called").read_text().split()))

    def test_a_failed_installation_names_the_packages(self):
        self.assertRegex(self.run_with("dnf", "install", 1).expect(1).stderr, "inih-devel.*EPEL")
