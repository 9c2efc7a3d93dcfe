"""Private mounts and networks, for a disk that fills and a phone that is not this machine."""

import subprocess
from contextlib import contextmanager

from tests.rigs.require import missing, program


@contextmanager
def namespace(kind):
    """Gives the process that holds a new namespace of the kind, "mount" or "net"."""
    command = [program("unshare"), f"--{kind}", "sh", "-c", "echo; cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            missing("the right to make namespaces")
        holder.enter = [program("nsenter"), f"--{kind}", f"--target={holder.pid}"]
        yield holder


def inside(holder, *command):
    return subprocess.run([*holder.enter, *command], check=True, capture_output=True, timeout=120).stdout
