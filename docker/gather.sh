#!/bin/sh
# gather.sh ROOT
# Makes ROOT, where the program is installed, a whole file system for it. That takes its shared
# libraries, their licences, and their packages' records for vulnerability scanners.
set -eu
root=$1
program=$root/usr/bin/fused-lasso
records=$root/var/lib/dpkg/status.d

strip "$program"
mkdir -p "$records"
for library in $(ldd "$program" | grep -o '/[^ ]*'); do
    cp --dereference --parents "$library" "$root"
    # dpkg knows some files under /lib, and others under /usr/lib.
    file=$(realpath "$library")
    package=$(dpkg-query --search "*${file#/usr}" | head -n 1 | cut -d : -f 1)
    dpkg-query --status "$package" >"$records/$package"
    cp --dereference --parents "/usr/share/doc/$package/copyright" "$root"
done
# iconv loads its charsets from here as it needs them, so ldd does not list them.
cp -r --parents /usr/lib/*/gconv /usr/share/common-licenses "$root"
