#!/bin/sh
# Refuses cycles of includes among folders or modules, and a header guard or a header's type whose name
# is used twice. The arguments are the top folders.
set -eu
status=0
refuse() {
    printf '%s\n%s\n' "$1" "$2" >&2
    status=1
}

# A line for each include: the including file, and the included one.
includes=$(grep -r --include='*.[ch]' '^#include "' "$@" | sed 's/:#include "/ /; s/".*//')
for part in 's,/[^/ ]*\( \|$\),\1,g' 's,\.[ch]\( \|$\),\1,g'; do
    loops=$(echo "$includes" | sed "$part" | tsort 2>&1 >/dev/null) || refuse "A cycle of includes:" "$loops"
done

twice=$(find "$@" -name '*.h' -exec sed -n -e 's/^#ifndef \([A-Z0-9_]*_H\)$/\1/p' \
    -e 's/^\(}\|typedef [^(]*\) \([a-z0-9_]*\);$/\2/p' {} + | sort | uniq -d)
[ -z "$twice" ] || refuse "Named twice:" "$twice"
exit $status
