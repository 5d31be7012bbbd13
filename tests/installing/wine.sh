#!/usr/bin/env bash
# Runs a real Windows Python under Wine, in the repository's root, with this script's arguments: `make test-windows`.
#
# It needs wine, x86_64-w64-mingw32-gcc, micromamba and uv on PATH. What it sets up is kept in WINDOWS_HOME.
set -euo pipefail
cd "$(dirname "$0")/../.."

for program in wine x86_64-w64-mingw32-gcc micromamba uv; do
    if ! command -v "$program" >/dev/null; then
        echo "$program is not on PATH. docs/installing.md says what the Windows tests need." >&2
        exit 1
    fi
done

home="${WINDOWS_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/enzyme/windows}"
python="$home/python"
export WINEPREFIX="$home/prefix" WINEDEBUG=-all
# Microsoft's C runtime, which Python ships. No .NET, browser, gamepads, or debugger to wait for after a crash.
export WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml,winebus.sys,winedbg.exe='

if [ ! -e "$home/ready" ]; then
    mkdir -p "$home"
    micromamba create --yes --quiet --prefix "$python" --platform win-64 -c conda-forge python=3.12
    rm -f "$python/DLLs/_wmi.pyd"  # it crashes under Wine, and Python does without it
    # Wine 8 lacks CopyFile2, and shutil does without that too.
    echo 'import _winapi; del _winapi.CopyFile2' >"$python/Lib/site-packages/wine.pth"
    # It also lacks the DLL from which Rust takes random numbers.
    x86_64-w64-mingw32-gcc -shared -x c - -ladvapi32 -o "$python/bcryptprimitives.dll" <<'C'
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID buffer, ULONG length);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE buffer, SIZE_T length) {
    return SystemFunction036(buffer, (ULONG)length);
}
C
    wine winecfg -v win10
    touch "$home/ready"
fi

windows_path() { echo "Z:${1//\//\\}"; }
# Under Wine, Python cannot start with its output on a file or on no terminal, but it can on a pipe.
windows_python() { true | wine "$python/python.exe" "$@" 2>&1 | cat; }

export WINEPATH="$(windows_path "$python");$(windows_path "$python/Library/bin")"
# The models that the tests on this machine have already fetched.
export HF_HOME="$(windows_path "${HF_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/huggingface}")"
unset PYTHONDONTWRITEBYTECODE  # or each of the tests' processes would compile every module again

if ! cmp -s requirements.lock "$home/installed.lock"; then
    # llama-cpp-python has no Windows wheel on PyPI, so the tests of in-process models skip.
    grep -v '^llama-cpp-python==' requirements.lock |
        uv pip install --quiet --target "$python/Lib/site-packages" --python-platform windows --python-version 3.12 \
            --link-mode copy --no-deps -r - pip
    # Windows's own pip makes enzyme.exe and digest.exe. The code that they run is the checkout's.
    uv build --quiet --wheel --clear --out-dir "$home/wheel"
    windows_python -m pip install --quiet --no-deps --no-index --force-reinstall --no-warn-script-location \
        "$(windows_path "$(echo "$home"/wheel/*.whl)")"
    rm -rf "$python"/Lib/site-packages/{enzyme,digest}
    cp requirements.lock "$home/installed.lock"
fi

export PYTHONPATH="$(windows_path "$PWD")"
unset TMPDIR XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME
windows_python "$@"
