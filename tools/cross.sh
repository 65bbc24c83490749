# shellcheck shell=bash
# `./dev cross`: builds for aarch64, and checks that build against the corpus under qemu-user.

dev_cross() {
    if ! dpkg --print-foreign-architectures | grep -qx arm64; then
        echo "The libraries come from the arm64 packages. As root, run: dpkg --add-architecture arm64" >&2
        exit 1
    fi
    install_packages build test cross
    local folder=build/aarch64
    configure $folder -DCMAKE_TOOLCHAIN_FILE=cmake/toolchains/aarch64.cmake
    compile $folder
    mkdir -p $folder/emulated
    printf '#!/usr/bin/env bash\nexec qemu-aarch64 %q "$@"\n' "$PWD/$folder/sear" >$folder/emulated/sear
    chmod +x $folder/emulated/sear
    SEAR_BUILD=$folder/emulated "$PYTHON" -m pytest -q -n "$(nproc)" tests/cli -k corpus "$@"
}
