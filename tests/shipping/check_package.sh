#!/usr/bin/env bash
# Installs from a copy of the sources in each way, deletes the copy, and runs what was installed.
set -euo pipefail

work=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$work"' EXIT

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# serves COMMAND...
serves() {
    local url output
    [[ $(printf '\260C\n0\n0\n4\n4\n' | gzip | "$@" flsa --lambda2 1 --charset windows-1252) == \
        *'[0.5,0.5,3.5,3.5]'* ]] ||
        fail "$* fits no file"
    exec {output}< <(cd / && exec "$@" --host 127.0.0.1 --port 0 2>&1)
    server=$!
    read -r -t 60 _ _ url <&"$output"
    [[ $(curl -sSf "$url/v1/flsa" -d '{"y": [0, 0, 4, 4], "lambda2": 1}') == *'[0.5,0.5,3.5,3.5]'* ]] ||
        fail "$* serves no fit"
    [[ $(curl -sSf "$url/") == *'<html'* && $(curl -sSf "$url/dygraph.min.js") == *Dygraph* ]] ||
        fail "$* serves no page"
    "$@" --check-health --host 127.0.0.1 --port "${url##*:}"
    kill "$server"
    wait "$server"
    server=
}

mkdir "$work/source"
cp -r Makefile ./*.md api core docs server "$work/source"
# Unoptimised, as only the installing is under test.
make_copy() {
    env -u MAKEFLAGS make -s -C "$work/source" -j"$(nproc)" BUILD=build CFLAGS=-O0 WARNINGS= "$@"
}
make_copy install PREFIX="$work/prefix"
make_copy install PREFIX=/usr DESTDIR="$work/image"
make_copy install DESTDIR="$work/staged"
[ -x "$work/staged/usr/local/bin/fused-lasso" ] || fail "DESTDIR is not honoured"
make_copy uninstall DESTDIR="$work/staged"
[ -z "$(find "$work/staged" -type f)" ] || fail "make uninstall leaves files"
make_copy deb
dpkg-deb --raw-extract "$work"/source/build/fused-lasso_*.deb "$work/package"
rm -r "$work/source"

serves "$work/prefix/bin/fused-lasso"
serves "$work/package/usr/bin/fused-lasso"
grep -q '^Depends:.*libmicrohttpd' "$work/package/DEBIAN/control" || fail "no dependencies"
echo "The installed program and the package serve a fit and the page."

manual=$(zcat "$work/package/usr/share/man/man1/fused-lasso.1.gz" | groff -man -ww -Tascii -P-cbu 2>&1)
[[ $manual != *warning:* ]] || fail "the manual page: $(grep warning: <<<"$manual")"
for entry in 'fused-lasso regression/path' --min_length --charset 'OPTIONS OF THE SERVICE'; do
    [[ $manual == *"$entry"* ]] || fail "the manual page lacks $entry"
done

# It exits with 0 after a misspelt key, so anything that it says of this unit counts.
unit=$work/prefix/lib/systemd/system/fused-lasso.service
findings=$(systemd-analyze verify "$unit" 2>&1) || fail "$findings"
[[ $findings != *fused-lasso* ]] || fail "$findings"
systemd-analyze security --offline=true --threshold=15 "$unit" | tail -n 1

if [ "$(id -u)" = 0 ]; then
    sh docker/gather.sh "$work/image"
    serves chroot --userspec=65532:65532 "$work/image" /usr/bin/fused-lasso
    echo "The image's files serve a fit and the page."
else
    echo "Skipped running the image's files: chroot needs root."
fi
