#!/bin/sh
# pack.sh FOLDER VERSION EMBEDDED_PACKAGE...
# Makes a .deb beside FOLDER, from what `make install` has put in FOLDER/debian/fused-lasso.
set -eu
umask 022
here=$(realpath "$(dirname "$0")")
cd "$1"
version=$2
shift 2
root=debian/fused-lasso

strip $root/usr/bin/fused-lasso
gzip -9n $root/usr/share/man/man1/fused-lasso.1
install -D -m 644 "$here/default" $root/etc/default/fused-lasso
install -D -m 755 -t $root/DEBIAN "$here/postinst" "$here/prerm" "$here/postrm"
echo /etc/default/fused-lasso >$root/DEBIAN/conffiles
(cd $root && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)

# dpkg's tools read the version from a changelog, and nothing else from it.
cp "$here/control" debian/control
printf 'fused-lasso (%s) stable; urgency=low\n\n  * Build.\n\n -- make <>  %s\n' \
    "$version" "$(date -R)" >debian/changelog
dpkg-shlibdeps $root/usr/bin/fused-lasso
dpkg-gencontrol -P$root \
    -Vembedded="$(dpkg-query -W -f '${source:Package} (= ${source:Version}), ' "$@")"
dpkg-deb --root-owner-group --build $root ..
