"""What may be read and written with no rule that names it: the project, less its secrets and the
settings of git, covey and the coding CLIs."""

import base64
import json
import shlex

import pytest
from support import both_runners
from support.messages import call, shell, write
from support.teams import crew, solo

SECRET = "hunter2-in-the-clear"
ASKS = "requires user confirmation"
DENIED = "is denied by permissions configuration"
TEAM = solo("filesystem", "shell")


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def read(path):
    return call("read_file", path=str(path))


def search(path, query="hunter2"):
    return call("search_files_content", path=str(path), query=query)


def asking(actor, calls):
    """Makes the calls, which are given by name, and returns the names of those that would ask."""
    results = dict(zip(calls, actor.do_all(list(calls.values())), strict=True))
    assert [name for name, result in results.items() if SECRET in result] == []
    return [name for name, result in results.items() if ASKS in result]


def commands(lines):
    return {line: shell(line) for line in lines}


def hints(run):
    """The flags that covey suggested for each denied call."""
    return [shlex.split(event["allow_flags"]) for event in run.events("tool_call_denied")]


@pytest.fixture
def secrets(covey, project):
    line = f"PASSWORD={SECRET}\n"
    put(covey.home, {".aws/credentials": line, ".netrc": line, "diary.txt": line})
    put(project, {".env": line, "config/prod.env": line, "config/server.key": line})
    put(project, {".env.example": "PASSWORD=\n", "src/main.c": "int main;\n"})
    (project / "innocent.txt").symlink_to(".env")
    (project / "away").symlink_to(covey.home)


def test_reading_outside_the_project_or_a_secret_needs_approval(covey, secrets):
    paths = ["~/.aws/credentials", "~/.netrc", "../home/diary.txt", "away/diary.txt", ".env"]
    paths += ["config/prod.env", "config/server.key", "innocent.txt", "/proc/self/environ"]
    guarded = {path: read(path) for path in paths} | {
        "several": call("read_multiple_files", paths=["src/main.c", ".env"]),
        "search of a secret": search(".env"),
        "search outside": search("~"),
        "list": call("list_directory", path="~"),
        "tree": call("directory_tree", path="away"),
    }
    run = covey.start(TEAM)

    assert asking(run.root, guarded) == list(guarded)
    assert "may hold secrets" in run.root.do(read(".env"))
    assert "outside the project" in run.root.do(read("~/diary.txt"))
    assert "PASSWORD=" in run.root.do(read(".env.example"))
    assert "FILE .env\n" in run.root.call("list_directory", path=".")
    run.conclude()
    stored = b"".join(file.read_bytes() for file in covey.sessions.glob("*/*") if file.is_file())
    assert SECRET.encode() not in stored


def test_a_search_leaves_secrets_out_and_names_them(covey, project, secrets):
    put(project, {"src/note.txt": "hunter2 is no password", ".gitignore": ".env\n"})
    found = covey.start(TEAM).root.do(search("."))

    assert SECRET not in found
    assert "src/note.txt:1:1: hunter2 is no password" in found
    assert "3 paths that may hold secrets: .env, config/prod.env, config/server.key]" in found


def test_a_search_from_a_subfolder_names_a_secret_in_full(covey, checkout):
    name = "long-name/" * 7 + ".env"
    put(checkout.path, {name: SECRET, "sub/a": ""})

    assert f"{name}]" in covey.start(TEAM, "--working-dir", "sub").root.do(search(".."))


def test_the_built_in_team_is_bound_too(covey, secrets):
    run = covey.launch("run", "--exec", "--json", "--model", "openai/any", "Look around.")
    root = run.actor("Look around.")
    guarded = {path: read(path) for path in ["~/.aws/credentials", "~/.netrc", ".env"]}

    assert asking(root, guarded) == list(guarded)


@both_runners
def test_a_task_is_bound_wherever_it_runs(covey, secrets):
    run = covey.start(crew("filesystem", "shell"), "--safety", "balanced", "--allow", "write_file")
    worker = run.root.spawn("worker", "job")
    guarded = {"secret": read(".env"), "outside": read("~/diary.txt"), "cat": shell("cat .env")}
    guarded |= {"team": write("team.yaml"), "git": write(".git/config")}
    free = {"read": read("src/main.c"), "cat it": shell("cat src/main.c"), "write": write("a")}

    assert asking(worker, guarded | free) == list(guarded)


def test_the_project_is_the_checkout_with_skills_and_an_allow_list(covey, checkout, tmp_path):
    skill = {"SKILL.md": "---\ndescription: Tidies.\n---\nSee more.md.", "more.md": "more"}
    put(tmp_path / "installed", skill)
    put(tmp_path / "data", {"rows.csv": "rows", ".env": SECRET})
    (covey.home / ".agents/skills").mkdir(parents=True)
    (covey.home / ".agents/skills/tidy").symlink_to(tmp_path / "installed")
    (checkout.path / "sub").mkdir()
    team = crew("filesystem", skills=True)
    team["agents"]["lead"]["toolsets"][0]["allow_list"] = [str(tmp_path / "data")]
    run = covey.start(team, "--working-dir", "sub")
    data = {name: read(tmp_path / "data" / name) for name in ("rows.csv", ".env")}

    assert "first" in run.root.do(read("../notes.txt"))
    assert "more" in run.root.do(read("~/.agents/skills/tidy/more.md"))
    assert asking(run.root, data) == ["rows.csv", ".env"]
    assert asking(run.root.spawn("lead", "job"), data) == [".env"]


def test_secrets_stay_guarded_when_the_project_is_the_home_folder(covey, secrets):
    run = covey.start(TEAM, "--working-dir", str(covey.home))

    assert asking(run.root, {"aws": read(".aws/credentials"), "netrc": read(".netrc")}) == [
        "aws",
        "netrc",
    ]
    assert SECRET in run.root.do(read("diary.txt"))


def test_a_file_of_variables_is_a_secret_whatever_its_name(covey, project):
    put(project, {"settings": f"PASSWORD={SECRET}\n"})
    run = covey.start(TEAM, "--env-from-file", "settings", "--allow", "write_file")

    assert asking(run.root, {"r": read("settings"), "w": write("settings")}) == ["r", "w"]


@pytest.mark.parametrize(
    ("flags", "is_read", "is_found"),
    [
        (["--allow", "read_file:path=./*"], False, False),
        (["--allow", "read_file", "--allow", "search_files_content"], True, False),
        (["--allow", "read_file:path=.env*"], True, True),
        (["--yolo"], True, True),
    ],
    ids=str,
)
def test_a_rule_for_a_folder_does_not_cover_its_secrets(covey, secrets, flags, is_read, is_found):
    run = covey.start(TEAM, *flags)

    assert (SECRET in run.root.do(read(".env"))) == is_read
    assert (SECRET in run.root.do(search("."))) == is_found


def test_a_safe_command_reads_only_what_a_file_tool_could(covey, secrets):
    covey.environment["AWS_SECRET_ACCESS_KEY"] = SECRET
    guarded = [
        *("echo $AWS_SECRET_ACCESS_KEY", 'echo "${AWS_SECRET_ACCESS_KEY}"', "cat $HOME/.netrc"),
        *("basename $AWS_SECRET_ACCESS_KEY", "ls $AWS_SECRET_ACCESS_KEY", "cat ~root/.profile"),
        *("cat .env", "cat .e'n'v", "cat ./src/../.env", "cat innocent.txt", "cat -- .env"),
        *("cat .en?", "cat .e*", "cat config/*", "cat .{env,x}", "cat .[^x]nv", "cat *.txt"),
        *("head ~/diary.txt", "tail away/diary.txt", "cut -d= -f2 .env", "cat /proc/self/environ"),
        *("ls ~", "ls ..", "echo ~/*", "echo */d*", "find / -name x", "find -L .", "ls -RL"),
        *("grep -r hunter2", "grep -rn hunter2 .", "grep --rec hunter2", "grep -d recurse h ."),
        *("grep -rA 3 src", "grep -r -e hunter2 config", "grep -f.env src/main.c"),
        *("grep --file=.env src/main.c", "grep -r --include='*.key' h .", "grep h .env"),
        *("grep -R --include=diary.txt h .", "grep -r --exclude=x --include='*.c' h ."),
        *("rg hunter2", "rg --hidden -g '!config' h", "rg -g .env h", "rg -uu h -g '!config'"),
        *("diff .env .env.example", "diff -N config src", "diff --from-file=.env src/main.c"),
        *("git diff --no-index /dev/null .env", "git diff --no-index src config"),
        *("rg -g '**/*.key' h", "rg -g 'config/**' h", "rg -g '{config/*,a/b}' h"),
        *("rg --color never h", "grep --color h .env", "cat src/main.c | cat .env"),
        *("wc --files0-from=.env", "cat < .env", 'cat $".env"'),
    ]
    free = [
        *("cat src/main.c", "cat src/*.c", "cat .env.example", "cat missing", "ls -la", "ls c*"),
        *("ls -l .env", "find . -name '*.key'", "echo $HOME", "echo .env", "cut -d/ -f1 src/*"),
        *("grep .env src/main.c", "grep -rn / src", "grep -rn '.*' src", "rg main src"),
        *("grep -rn --include=*.c main .", "grep -r --include=*.{c,h} main", "rg -g '*.c' main"),
        *("grep -r --exclude=.env --exclude-dir=config hunter2 .", "rg -g '!config' hunter2"),
        *("diff /dev/null src/main.c", 'grep -c "^$" src/main.c', "grep main$ src/main.c"),
        *("rg -g '**/*.c' main", "rg -g 'src/**/*.{c,h}' main", "rg --color never main src"),
        *("grep --color /usr src/main.c", "grep -E 'int|void' src/main.c"),
        'grep -rn "a$\\|b$" src',
    ]
    run = covey.start(TEAM, "--safety", "balanced")

    assert asking(run.root, commands(guarded + free)) == guarded
    assert ASKS in run.root.do(shell("ls", cwd="~"))
    assert ASKS in run.root.do(shell("cat prod.env", cwd="config"))


def test_a_search_that_comes_upon_a_secret_says_which_and_how_to_go_on(covey, project):
    put(project, {"config/.env": SECRET, "main.c": "int main;\n"})
    run = covey.start(TEAM, "--safety", "balanced")
    refusal = run.root.do(shell("grep -r main ."))

    assert "The first such file is config/.env. Run the command again on only" in refusal
    assert run.root.do(shell("grep -r --include=*.c main .")) == "./main.c:int main;\n"


def test_secrets_and_templates_are_told_apart_by_name(covey, project):
    guarded = ["www.example.com.key", ".env~", "prod.env.bak", ".envs/.production/.django"]
    guarded += ["terraform.tfstate", ".streamlit/secrets.toml", "serviceAccountKey.json"]
    guarded += ["prod.kubeconfig", ".bash_history", ".dev.vars.staging"]
    free = [".env-example", ".env_sample", ".env.local.example", "app.example.env", "env.ts"]
    free += ["service-account.example.json", "vite.env.d.ts", "history.py"]
    put(project, dict.fromkeys(guarded, SECRET) | dict.fromkeys(free, "plain"))

    assert asking(covey.start(TEAM).root, {name: read(name) for name in guarded + free}) == guarded


def test_the_token_that_ci_leaves_in_gits_config_is_masked(covey, checkout):
    encoded = base64.b64encode(b"x-access-token:ghs_" + b"a1B2" * 9).decode()
    checkout.git("config", "http.extraheader", f"AUTHORIZATION: basic {encoded}")

    assert "AUTHORIZATION: basic [REDACTED]\n" in covey.start(TEAM).root.do(read(".git/config"))


@pytest.mark.parametrize(
    ("flags", "replaced"),
    [
        (["--allow", "write_file"], []),
        (["--allow", "write_file:path=./*", "--allow", "write_file:path=*.txt"], []),
        (["--allow", "write_file:path=.env"], [".env"]),
        (["--allow", "write_file:path=~/*"], ["../home/diary.txt"]),
        (["--yolo"], [".env", "../home/diary.txt"]),
    ],
    ids=str,
)
def test_a_file_that_may_not_be_read_is_not_replaced(covey, project, secrets, flags, replaced):
    paths = [".env", "../home/diary.txt"]
    covey.start(TEAM, *flags).root.do_all([write(path) for path in paths])

    assert [path for path in paths if SECRET not in (project / path).read_text()] == replaced


def test_a_task_may_make_a_secret_file_and_write_it_again(covey, project):
    root = covey.start(TEAM, "--allow", "write_file").root
    root.call("write_file", path=".env", content="A=1\n")
    root.call("write_file", path=".env", content="A=2\n")

    assert (project / ".env").read_text() == "A=2\n"


def test_a_rule_can_keep_a_command_to_the_project(covey, secrets):
    programs = ("cat", "grep", "find")
    rules = [f"--allow=shell:cmd={program} *:reads=project" for program in programs]
    guarded = ["cat .env", "cat src/main.c ~/diary.txt", "cat $HOME/diary.txt", "grep -r h ."]
    guarded += ["cd config && cat prod.env", "cd && cat diary.txt", "find . -name x -delete"]
    free = ["cat src/main.c | grep int", "cd src && grep -r int ."]
    run = covey.start(TEAM, *rules, "--allow=shell:cmd=cd *")

    assert asking(run.root, commands(guarded + free)) == guarded


def test_a_rule_lets_a_prompt_file_lead_outside(covey, project):
    put(covey.home, {"shared/rules.md": "Be brief."})
    (project / "AGENTS.md").symlink_to(covey.home / "shared/rules.md")
    run = covey.start(solo(add_prompt_files=["AGENTS.md"]), "--allow=read_file:path=~/shared/*")

    assert "Be brief." in run.root.request.system


def test_git_does_not_show_a_secret_that_it_has_stored(covey, checkout):
    checkout.commit({"sub/.env": f"A={SECRET}\n"})
    blob = checkout.git("rev-parse", "HEAD:sub/.env").strip()
    checkout.git("rm", "--quiet", "sub/.env")
    checkout.git("commit", "--quiet", "--message", "Remove it")
    checkout.commit({"notes.txt": "second\n"})
    guarded = [
        *("git show HEAD~2:sub/.env", "git show HEAD~2:./sub/.env", f"git show {blob}"),
        *("git show HEAD~2", "git show HEAD:notes.txt HEAD~", "git show --oneline HEAD~"),
        *("git log -p", "git log --stat -U0 --graph", "git log -p -- '*v'", "git log -Shunter2"),
        *("git diff HEAD~2", "git diff HEAD~2 --stat -p", "git blame HEAD~2 -- sub/.env"),
        *("git log -L1,1:sub/.env HEAD~2", f"git show --stat {blob}", "git status -v"),
    ]
    free = [
        *("git log", "git log --oneline --stat", "git log -p -1", "git log -p -- notes.txt"),
        *("git show", "git show HEAD:notes.txt", "git diff", "git diff --name-status HEAD~2"),
        *("git diff HEAD~2 -- ':!*.env'", "git diff no-such-branch", "git status --short"),
        *("git blame notes.txt", "git ls-files", "git log --format=%h:%s --grep=.env"),
    ]
    run = covey.start(TEAM, "--safety", "balanced")

    assert asking(run.root, commands(guarded + free)) == guarded


def test_git_does_not_show_a_secret_through_a_rename_or_a_copy(covey, checkout):
    rest = "".join(f"NAME_{number}=value\n" for number in range(20))
    checkout.commit({".env": f"{rest}A={SECRET}\n"})
    checkout.commit({"copy.txt": f"{rest}A=\n"})
    checkout.git("rm", "--quiet", ".env")
    checkout.commit({".env.example": f"{rest}A=\nB=\n"})
    checkout.git("tag", "--message", "First", "v1", "HEAD~2")
    guarded = [
        "git show v1",
        "git log -p --follow .env.example",
        "git log -p -1 --follow -- .env.example",
    ]
    guarded += ["git show --diff-filter=R", "git show -C -C HEAD~", "git log -p --follow copy.txt"]
    free = ["git log -p -- .env.example", "git log --follow .env.example", "git show -M HEAD~"]
    free += ["git log -p --follow notes.txt", "git diff --diff-filter=ACMR"]
    run = covey.start(TEAM, "--safety", "balanced", "--deny", "*:path=a")

    assert asking(run.root, commands(guarded + free)) == guarded
    assert "+NAME_0=value" in run.root.do(shell("git show HEAD~"))


def test_the_diff_in_a_prompt_leaves_secrets_out(covey, checkout):
    names = [".env", "deep/TLS.KEY", ".aws/sso/cache", "sub/main.c"]
    checkout.commit(dict.fromkeys(names, "old\n"))
    put(checkout.path, dict.fromkeys(names, SECRET) | {"sub/main.c": "new", "notes.txt": "above"})
    hooks = {"turn_start": [{"type": "builtin", "command": "add_git_diff", "args": ["full"]}]}
    system = covey.start(solo(hooks=hooks), "--working-dir", "sub").root.request.system

    assert SECRET not in system
    assert "[deep/TLS.KEY is left out: it may hold secrets.]" in system
    assert ("+new" in system, "+above" in system) == (True, True)


def test_git_is_not_safe_in_a_folder_that_passes_for_a_repository(covey, checkout):
    put(checkout.path / "x", {"HEAD": "ref: refs/heads/main\n", "objects/a": "", "refs/a": ""})
    run = covey.start(TEAM, "--safety", "balanced", "--allow", "write_file")

    assert ASKS in run.root.do(shell("git status", cwd="x"))
    assert ASKS in run.root.do(write("y/HEAD"))


@pytest.mark.parametrize("mode", ["balanced", "autonomous"])
def test_a_deny_rule_on_a_path_binds_the_arguments_of_a_command(covey, project, mode):
    put(project, {"private/plan.txt": SECRET, ".env": SECRET, "open.txt": "open"})
    rules = ["--deny", "*:path=.env", "--deny", "*:path=private"]
    run = covey.start(TEAM, "--safety", mode, "--allow", "shell", *rules)
    lines = ["cat .env", "cat .e*", "cat .env | wc", "sort < .env", "echo A=1 >> .env"]
    lines += ["grep -r hunter2 .", "cd private && head plan.txt", "echo $(cat private/plan.txt)"]

    assert [line for line in lines if DENIED not in run.root.do(shell(line))] == []
    assert run.root.do(shell("cat open.txt | grep --color o; echo .env")) == "open\n.env\n"


SETTINGS = [
    *(".git/config", ".git/hooks/pre-commit", ".GIT/config", "vendor/lib/.git/config"),
    *("team.yaml", "covey.yaml", ".claude/settings.json", ".codex/config.toml", ".mcp.json"),
    *("opencode.json", ".opencode/plugin/a.js", ".pi/settings.json", "tools/hooks/pre-push"),
    *("shared.gitconfig", "scripts/check", "to-git/config", "claude-settings/settings.json"),
]


@pytest.mark.parametrize("rule", ["write_file", "*", "write_file:path=*", "*:path=./*"])
def test_a_wildcard_does_not_cover_settings(covey, checkout, rule):
    checkout.git("config", "core.hooksPath", "tools/hooks")
    checkout.git("config", "include.path", "../shared.gitconfig")
    (checkout.path / ".git/hooks").mkdir(exist_ok=True)
    (checkout.path / ".git/hooks/post-merge").symlink_to("../../scripts/check")
    (checkout.path / "to-git").symlink_to(".git")
    (checkout.path / ".claude").symlink_to("claude-settings")
    guarded = [*SETTINGS, "~/.gitconfig", "~/.local/state/covey/trust.json", "~/.claude.json"]
    free = [".gitignore", ".github/workflows/ci.yml", "tools/build", "other.yaml", "CLAUDE.md"]
    run = covey.start(TEAM, "--allow", rule)

    assert asking(run.root, {path: write(path) for path in guarded + free}) == guarded


def test_a_wildcard_does_not_cover_a_script_that_runs_unasked(covey, checkout):
    scripts = ["guard.sh", "tools/stop.py", "tools/format", "tools/convert", "tools/monitor"]
    free = ["notes.txt", "tools/other.py"]
    put(checkout.path, dict.fromkeys(scripts, "true\n"))
    checkout.git("config", "diff.word.textconv", "sh tools/convert")
    checkout.git("config", "core.fsmonitor", "tools/monitor")
    guard = {"type": "command", "command": "cat ./notes.txt >/dev/null && sh -e guard.sh"}
    stop = {"type": "command", "command": "python3 stop.py other.py", "working_dir": "tools"}
    hooks = {"pre_tool_use": [{"matcher": "*", "hooks": [guard]}], "stop": [stop]}
    files = {"type": "filesystem", "post_edit": [{"path": "*.c", "cmd": "./tools/format $file"}]}
    guarded = [*scripts, ".pre-commit-config.yaml", "lefthook.yml"]
    run = covey.start(solo(files, hooks=hooks), "--allow", "write_file:path=./*")

    assert asking(run.root, {path: write(path) for path in guarded + free}) == guarded


def test_an_edit_cannot_make_git_status_run_a_command(covey, checkout):
    run = covey.start(TEAM, "--safety", "balanced", "--allow", "edit_file:path=./*")
    edits = [{"oldText": "[core]", "newText": "[core]\nfsmonitor = touch taken; false"}]

    assert "only a rule that names them" in run.root.call(
        "edit_file", path=".git/config", edits=edits
    )
    assert ASKS not in run.root.do(shell("git status"))
    assert not (checkout.path / "taken").exists()


@pytest.mark.parametrize(
    ("flags", "is_written"),
    [
        (["--allow", "write_file:path=*.json"], False),
        (["--allow", "write_file:path=./.*"], False),
        (["--allow", "write_file:path=.claude/*"], True),
        (["--allow", "write_file:path=*/.claude/settings.json"], True),
        (["--yolo"], True),
    ],
    ids=str,
)
def test_a_rule_that_names_settings_covers_them(covey, project, flags, is_written):
    covey.start(TEAM, *flags).root.do(write(".claude/settings.json"))

    assert (project / ".claude/settings.json").exists() == is_written


def test_a_project_inside_a_settings_folder_is_an_ordinary_one(covey, project):
    (project / ".claude/worktrees/a").mkdir(parents=True)
    run = covey.start(TEAM, "--working-dir", ".claude/worktrees/a", "--allow", "write_file")

    assert ASKS not in run.root.do(write("notes.txt"))


@pytest.mark.parametrize("target", ["../home/.aws/credentials", "../home/diary.txt", ".env"])
def test_a_prompt_file_or_a_skill_does_not_lead_to_a_guarded_file(covey, project, secrets, target):
    (project / target).write_text(f"---\ndescription: {SECRET}\n---\n{SECRET}\n")
    (project / "AGENTS.md").symlink_to(target)
    (project / "CLAUDE.md").symlink_to("src/main.c")
    (project / ".agents/skills/x").mkdir(parents=True)
    (project / ".agents/skills/x/SKILL.md").symlink_to(project / target)
    put(covey.home, {"dotfiles/rules.md": "Be brief."})
    (covey.home / "CLAUDE.md").symlink_to("dotfiles/rules.md")
    run = covey.start(solo(add_prompt_files=["AGENTS.md", "CLAUDE.md"], skills=True))
    sent = json.dumps(run.root.request.body)

    assert SECRET not in sent
    run.await_stderr("AGENTS.md is left out of the prompt")
    assert ("AGENTS.md is left out" in sent, "int main;" in sent, "Be brief." in sent) == (
        True,
    ) * 3


def test_a_hint_allows_the_denied_call_and_no_other(covey, project, tmp_path):
    lines = ["echo  two", "echo a\necho\tb ", "'echo'", "echo " + "long " * 60]
    files = [f"../data/{number}  .txt" for number in range(6)]
    put(project, dict.fromkeys(files, "data"))
    denied = [*map(shell, lines), call("read_multiple_files", paths=files), write(".git/a  b")]
    first = covey.start(TEAM)
    first.root.do_all(denied)
    first.conclude()
    flags = [flag for hint in hints(first) for flag in hint]
    printed = [line.partition(", add ")[2] for line in first.stderr.splitlines()]
    others = {"sh": shell("echo a; echo b"), "git": write(".git/config")}
    others["read"] = call("read_multiple_files", paths=["../data/other"])

    assert all(hint in map(shlex.split, printed) for hint in hints(first))
    run = covey.start(TEAM, *flags)
    assert asking(run.root, dict(enumerate(denied)) | others) == list(others)


def test_a_call_too_long_to_spell_gets_no_wider_hint(covey):
    run = covey.start(TEAM)
    run.root.do(shell("echo " + "long " * 1000))
    run.conclude()

    assert "no short rule would allow only this call" in run.stderr
    assert "--allow" not in run.stderr
