#!/bin/sh
# packages.sh check|install PACKAGE...
# Names the Debian packages that are missing, and then fails or installs them.
set -eu
action=$1
shift

# On other systems the packages have other names, and the compiler says what it lacks.
command -v dpkg-query >/dev/null || exit 0

present=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides} \n' |
    sed -n 's/^installed / /p' | tr ',\n' '  ')
missing=
for package in "$@"; do
    case $present in
    *" $package "*) ;;
    *) missing="$missing $package" ;;
    esac
done
[ -n "$missing" ] || exit 0

if [ "$action" = check ]; then
    echo "Missing packages:$missing" >&2
    echo "\`make run\` installs them, or: sudo apt-get install$missing" >&2
    exit 1
fi

echo "Installing missing packages:$missing" >&2
as_root=
if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || { echo "That needs root, and there is no sudo." >&2; exit 1; }
    as_root=sudo
fi

# The tests want only the programs of packages such as nginx, which Debian also starts as a service.
# A service of that name that is here already, perhaps installed by hand, is the user's own.
unwanted=
for package in $missing; do
    [ -e "/etc/init.d/$package" ] || systemctl cat "$package.service" >/dev/null 2>&1 ||
        unwanted="$unwanted $package"
done

apt="$as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600"
# One broken source fails the update, but need not stop the install.
$apt update || true
$apt install -y --no-install-recommends $missing >/dev/null

for package in $unwanted; do
    if [ -x "/etc/init.d/$package" ]; then
        $as_root invoke-rc.d --quiet "$package" stop
        $as_root update-rc.d "$package" disable
    fi
done
