"""A repository with files of every kind, and random changes to it by a task and by its user."""

from .merging import GIT, describe
from .messages import call, shell, write

NAMES = ["a.txt", "b c.txt", "src/é.c", "src/deep/d.c", "lone/e.md", "-f", "g.sh", "h.txt", "i.txt"]
TEXT = "one\ntwo\nthree\n"


def fill(checkout):
    """Commits NAMES, and a submodule `lib` that is checked out."""
    library = checkout.path.parent / "library"
    library.mkdir()
    (library / "lib.c").write_text(TEXT)
    line = "git init -q . && git add . && git commit -qm Library"
    checkout.git("-c", f"alias.do=!cd '{library}' && {line}", "do")
    checkout.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library, "lib")
    checkout.commit({name: f"{name}\n{TEXT}" for name in NAMES} | {".gitignore": "*.log\nout/\n"})


def _change_of(name, number):
    """The ways to change one committed file."""
    return [
        write(name, "rewritten\n"),
        call("edit_file", path=name, edits=[{"oldText": "two", "newText": "2"}]),
        shell(f"echo more >> './{name}'"),
        shell(f"rm './{name}'"),
        shell(f"mv './{name}' moved{number}"),
        shell(f"git mv './{name}' renamed{number}"),
        shell(f"chmod +x './{name}'"),
        shell(f"ln -sf elsewhere './{name}'"),
        shell(f"rm './{name}' && mkdir './{name}' && echo inner > './{name}/inner'"),
        shell(f"echo own >> './{name}' && {GIT} commit -qm Own -- './{name}'"),
    ]


def _additions(number):
    """The ways to add something that git takes."""
    return [
        write(f"new{number}.txt"),
        write(f"fresh/{number}/new.txt"),
        shell(f"mkdir -p src && printf '\\0\\377%s' {number} > src/binary{number}"),
        shell(f"ln -s a.txt link{number}"),
        shell(f"touch 'empty\n{number}'"),
        shell(f"echo twin > twin{number} && ln twin{number} twin{number}b"),
    ]


def _leftovers(number):
    """The ways to add something that git does not take."""
    repository = f"git init -q app{number} && cd app{number} && echo app > main.c"
    check_out = "git -c protocol.file.allow=always submodule -q update --init"
    return [
        write(f"run{number}.log"),
        shell(f"mkdir -p out && echo report > out/{number}.csv"),
        shell(repository),
        shell(f"{repository} && git add . && {GIT} commit -qm App"),
        write(f"lib/new{number}.c"),
        shell(f"{check_out}; echo patched >> lib/lib.c"),
        shell(f"{check_out} && cd lib && echo patched >> lib.c && {GIT} commit -qam Patched"),
    ]


def task_calls(random):
    names = random.sample(NAMES, random.randint(0, 5))
    calls = [random.choice(_change_of(name, number)) for number, name in enumerate(names)]
    calls += [random.choice(_additions(number)) for number in range(random.randint(1, 3))]
    calls += [random.choice(_leftovers(number)) for number in range(random.choice([0, 0, 1, 3]))]
    random.shuffle(calls)
    if random.random() < 0.2:
        calls.append(shell("rm -r lone; echo 'a file now' > lone"))
    return calls


class User:
    """`work` has what each path that the user touched must hold, with None for a deletion."""

    def __init__(self, checkout, random):
        self.work = {}
        self._checkout = checkout
        self._random = random

    def edit(self, name):
        """Does nothing where a folder, a link or a file is in the way."""
        path = self._checkout.path / name
        is_blocked = any(each.is_symlink() or each.is_file() for each in path.parents)
        if is_blocked or path.is_dir() or path.is_symlink():
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"the user's {self._random.random()}\n")
        self.work[name] = describe(path)

    def delete(self, name):
        (self._checkout.path / name).unlink()
        self.work[name] = None

    def stage(self, name):
        self.edit(name)
        self._checkout.git("add", "--", name)

    def work_on(self, free_names):
        for name in self._random.sample(free_names, min(3, len(free_names))):
            self._random.choice([self.edit, self.delete, self.stage])(name)
        for name in ("mine.txt", "src/mine.log", "lib/lib.c"):
            if self._random.random() < 0.5:
                self.edit(name)
