"""Running a command below another root."""

import shlex


def inside(root, *command):
    """A command line. Its mounts are in a namespace of its own, so they end with it."""
    for name in "proc", "sys", "dev":
        (root / name).mkdir(exist_ok=True)
    script = 'for name in proc sys dev; do mount --rbind /$name "$0/$name" || exit; done; exec /usr/sbin/chroot "$0" "$@"'
    return ["unshare", "--mount", "sh", "-c", script, str(root), *map(str, command)]


def typed_inside(root, *command):
    return shlex.join(inside(root, *command))
