"""Building from a fresh clone of the last commit, as a new user would."""

import subprocess

from .host import TOP

# Nothing of the make that runs the tests may reach the clone's.
ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"}


def run(*command, env=ENVIRONMENT):
    """The output of a command that must succeed."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(list(map(str, command)), env=env, check=False, text=True, **options)
    assert done.returncode == 0, f"{command}:\n{done.stdout[-4000:]}"
    return done.stdout


def clone_into(directory):
    run("git", "clone", "--quiet", "--depth=1", TOP.as_uri(), directory)
