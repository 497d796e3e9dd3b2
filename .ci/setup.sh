# The tools that .ci/run needs. Each function installs what is missing and exports where it is.
TOOLS="$PWD/.ci/tools"
STUBS="$TOOLS/stubs"

install_debian_packages() {
    local package missing=()
    for package in gcc g++ libc6-dev clang lld libclang-rt-dev git \
        gcc-arm-none-eabi libnewlib-arm-none-eabi gcc-riscv64-unknown-elf gcc-avr avr-libc \
        simavr libsimavr-dev libelf-dev arduino-builder arduino-core-avr avrdude qemu-system-arm cmake make chromium; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    if ((${#missing[@]})); then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
    fi
}

install_micropython() {
    [[ -x $TOOLS/micropython/bin/micropython ]] ||
        micromamba create -q -y -p "$TOOLS/micropython" -c conda-forge micropython=1.29
    export PATH="$TOOLS/micropython/bin:$PATH"

    # The unix port has 63-bit integers. This one has a board's 31.
    local package=@micropython/micropython-webassembly-pyscript
    export RULEBIT_MICROPYTHON_WASM="$TOOLS/wasm/node_modules/$package"
    [[ -f $RULEBIT_MICROPYTHON_WASM/micropython.mjs ]] ||
        npm install --prefix "$TOOLS/wasm" --no-audit --no-fund "$package@1.27.0"
}

install_python_packages() {
    [[ -x .venv/bin/pip ]] || python3 -m venv .venv
    export PATH="$PWD/.venv/bin:$PATH"
    pip install -q -e ".[test]" "ruff~=0.17.8" "mypy~=2.5.0"
    [[ -d $STUBS ]] || pip install -q --target "$STUBS" micropython-rp2-stubs
}
