#!/usr/bin/env bash
# Builds and runs examples/downstream outside the checkout, as a user of Fedling would.
#   use_package.sh install|deb|fetch SOURCE_DIR BUILD_DIR [CMAKE_OPTION...]
set -euo pipefail
how=$1 source=$2 build=$3
shift 3

work=$(mktemp -d)
binary=$work/build
trap 'rm -rf "$work" "$binary"' EXIT
cp -r "$source/examples/downstream" "$work/project"
prefix=$work/usr

case $how in
install)
    cmake --install "$build" --prefix "$work/first-place"
    mv "$work/first-place" "$prefix"
    ;;
deb)
    cpack --config "$build/CPackConfig.cmake" -B "$work"
    dpkg-deb --field "$work"/fedling_*.deb Depends | grep libzip
    dpkg-deb --extract "$work"/fedling_*.deb "$work"
    ;;
fetch)
    # A repository of the files as they are now, so that uncommitted work is tested too.
    git init --quiet --initial-branch main "$work/fedling"
    cp -r "$source"/{CMakeLists.txt,cmake,include,src,transports} "$work/fedling"
    git -C "$work/fedling" add .
    git -C "$work/fedling" -c user.name=test -c user.email=test@example.org commit --quiet -m test
    set -- "$@" "-DFEDLING_GIT=file://$work/fedling"
    cmake -G Ninja -S "$work/project" -B "$work/cloned" "$@"

    # The clone configures. Compiling the checkout in its place, from a folder beside Fedling's own
    # build, lets ccache supply the objects.
    set -- "$@" "-DFETCHCONTENT_SOURCE_DIR_FEDLING=$source"
    binary=$(mktemp -d "$build-fetch.XXXXXX")
    ;;
esac

if [[ $how != fetch ]]; then
    "$prefix/bin/fedling" train "$prefix/share/fedling/examples/jobs/digits.json" --out "$work/run"
fi
cmake -G Ninja -S "$work/project" -B "$binary" "-DCMAKE_PREFIX_PATH=$prefix" "$@"
cmake --build "$binary"
"$binary/circle"
