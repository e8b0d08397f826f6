"""What only Linux has stays in src/os and the keeper."""

import re

from manual import ROOT

LINUX_ONLY = (
    r"<(linux/\w+|malloc|sys/(epoll|prctl|xattr|eventfd|signalfd|inotify|syscall))\.h>|\"/proc/"
    r"|\b(accept4|pipe2|dup3|memfd_create|renameat2|\w+_np)\("
    r"|\b(SOCK_(CLOEXEC|NONBLOCK|SEQPACKET)|SO_PEERCRED|O_PATH|O_TMPFILE|F_OFD_\w+)\b"
    r"|\b(CLOCK_BOOTTIME|SI_KERNEL)\b"
)


def files_with(pattern):
    source = ROOT / "src"
    return {
        str(path.relative_to(source))
        for path in source.rglob("*.[ch]")
        if re.search(pattern, path.read_text())
    }


def test_calls_of_linux_are_behind_the_os_layer():
    # The rules name /proc/self/fd/0 as a word of a command, and do not open it.
    assert files_with(LINUX_ONLY) == {
        "os/linux.c",
        "keeper/linux.c",
        "keeper/main.c",
        "policy/shell_match.c",
    }
