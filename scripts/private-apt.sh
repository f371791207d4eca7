# shellcheck shell=bash

# Enters a temporary folder under build/, and sets `apt_options` for an apt that keeps all of its
# state there. $1 is deb or deb-src, and $2 an architecture.
private_apt() {
    mkdir -p build
    work=$(mktemp -d "$PWD/build/apt.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    cd "$work" || return
    mkdir -p lists/partial archives/partial no-parts
    touch status
    local keyring=/usr/share/keyrings/debian-archive-keyring.gpg
    echo "$1 [signed-by=$keyring] http://deb.debian.org/debian bookworm main" >sources.list
    apt_options=(-qq -o "Dir::State::Lists=$work/lists" -o "Dir::State::status=$work/status"
        -o "Dir::Cache=$work" -o "Dir::Etc::sourcelist=$work/sources.list"
        -o "Dir::Etc::sourceparts=$work/no-parts" -o "APT::Sandbox::User=$(id -un)"
        -o "APT::Architecture=$2" -o "APT::Architectures=$2" -o Debug::NoLocking=true)
    apt-get "${apt_options[@]}" update
}
