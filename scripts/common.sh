# shellcheck shell=bash disable=SC2034 # its variables are for the scripts that source it
# What the other scripts share. Sourcing it moves to the root of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 1

build_packages=(gcc libc6-dev cmake ninja-build pkg-config ca-certificates
    libcurl4-openssl-dev libglib2.0-dev libgumbo-dev libhttp-parser-dev libjansson-dev libmd4c-dev
    libnats-dev libncurses-dev libsqlite3-dev libuv1-dev libyaml-dev)

# Debian's own Python, which sees Debian's modules whatever else is on PATH.
python=python3
if [ -f /etc/debian_version ]; then
    python=/usr/bin/python3
fi

say() {
    printf '%s\n' "$*" >&2
}

# stage NAME COMMAND...
# Runs the command, and says how long it took.
stage() {
    local stage_name=$1 stage_start=$SECONDS
    shift

    "$@"
    say "$stage_name: $((SECONDS - stage_start)) s"
}

is_installed() {
    # The second field finds a package that another one provides, as pkgconf does pkg-config.
    dpkg-query --show --showformat='${db:Status-Status} ${Package}, ${Provides},\n' |
        grep -E "^installed( | .* )${1//+/\\+}[ ,]" >/dev/null
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then
        "$@"
    else
        sudo "$@"
    fi
}

# Installs those of the named Debian packages that are missing. Elsewhere, it only names them.
need_packages() {
    local package missing=()

    if ! command -v apt-get >/dev/null; then
        say "This is not Debian. If the next step fails, install the equivalents of: $*"
        return
    fi
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    if [ ${#missing[@]} -eq 0 ]; then
        return
    fi
    say "Installing the Debian packages that are missing: ${missing[*]}"
    if ! { as_root apt-get update -qq &&
        as_root env DEBIAN_FRONTEND=noninteractive \
            apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null; }; then
        say "That failed. As root, run: apt-get install ${missing[*]}"
        exit 1
    fi
}

# build DIRECTORY [CMAKE_OPTION]...
build() {
    local directory=$1 log generator=(-G Ninja)
    shift

    if [ -f "$directory/CMakeCache.txt" ]; then
        generator=() # whoever configured it first has chosen
    else
        say "Building $directory/covey"
    fi
    if ! log=$(cmake -S . -B "$directory" "${generator[@]}" "$@" 2>&1 &&
        cmake --build "$directory" --parallel "$(nproc)" 2>&1); then
        say "$log"
        exit 1
    fi
}

# need_conda_packages DIRECTORY PACKAGES PROGRAM...
# Installs from conda-forge, and puts just those programs on PATH. The rest of the directory would
# hide Debian's libraries and tools from the build.
need_conda_packages() {
    local prefix=$PWD/$1 packages program
    read -ra packages <<<"$2"
    shift 2

    if [ ! -d "$prefix/path" ]; then
        if ! command -v micromamba >/dev/null; then
            say "This needs micromamba, to install ${packages[*]} from conda-forge."
            exit 1
        fi
        say "Installing ${packages[*]} from conda-forge into $prefix"
        micromamba create --yes --quiet --prefix "$prefix" --override-channels \
            --channel conda-forge "${packages[@]}" >&2
        mkdir "$prefix/path"
        for program in "$@"; do
            ln -s "../bin/$program" "$prefix/path"
        done
    fi
    export PATH=$prefix/path:$PATH
}

# Debian 12's Node is too old for some of the programs that covey drives.
need_node() {
    if ! node -e 'process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)' 2>/dev/null; then
        need_conda_packages build-node 'nodejs=22' node npm npx
    fi
}

# need_npm_packages MANIFEST DIRECTORY DESCRIPTION
# Installs pinned packages apart from any that you have.
need_npm_packages() {
    local manifest=$1 directory=$2

    if cmp --silent "$manifest" "$directory/installed.json"; then
        return
    fi
    command -v npm >/dev/null || need_packages npm
    say "Installing $3 from npm into $directory"
    mkdir -p "$directory"
    cp "$manifest" "$directory/package.json"
    (cd "$directory" && npm install --no-audit --no-fund --no-package-lock --loglevel error) >&2
    cp "$manifest" "$directory/installed.json"
}

need_harnesses() {
    need_npm_packages tests/harnesses.json build-harnesses "the pinned coding CLIs (about 1.3 GB)"
}

# Unpacked and not installed, since installing it would start a web server.
need_nginx() {
    if [ -x build-nginx/usr/sbin/nginx ] || ! command -v apt-get >/dev/null; then
        return
    fi
    need_packages openssl
    say "Unpacking Debian's nginx into build-nginx"
    mkdir -p build-nginx
    (
        cd build-nginx || exit 1
        apt-get download -qq nginx || { as_root apt-get update -qq && apt-get download -qq nginx; }
        dpkg-deb --extract nginx_*.deb .
    ) 2>&1 | { grep -v '^W: Download is performed unsandboxed' >&2 || true; }
}

# Warnings are errors in CI only, so that a newer compiler cannot keep a user from building.
werror="-DCOVEY_WERROR=${CI:+ON}"

# shellcheck disable=SC2120 # most scripts add no CMake option
build_optimised() {
    build build -DCMAKE_BUILD_TYPE=RelWithDebInfo -DCOVEY_SANITIZE=OFF "$werror" "$@"
}

build_sanitized() {
    build build-sanitize -DCMAKE_BUILD_TYPE=Debug -DCOVEY_SANITIZE=ON -DCOVEY_TESTS=ON "$werror"
}
