#!/bin/sh
# manual.sh PROGRAM
# Prints the manual page. Its commands and options are those of --help, so none is described twice.
set -eu
program=$1

# Headings, entries and paragraphs, as server/command/help.h lays them out.
to_roff() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e '/^\(Usage\|   or\): /d' | sed \
        -e 's/^  \([^ ]\+\)\(.*\)/.TP\n\\fB\1\\fR\2/;t' \
        -e 's/^      /\\\&/;t' \
        -e 's/^$/.PP/;t' \
        -e "s/^\\([A-Z].*\\):\$/$1/;t" \
        -e 's/^/\\\&/'
}

cat <<END
.TH FUSED-LASSO 1 "" "$("$program" --version)"
.nh
.ad l
.SH NAME
fused-lasso \- find the steps in noisy signals
.SH SYNOPSIS
.B fused\-lasso
.IR COMMAND " [" FILE "...] [" "\-\-OPTION VALUE" ...]
.br
.B fused\-lasso
.RI [ "\-\-OPTION VALUE" ...]
.SH DESCRIPTION
END
"$program" --help | to_roff '.SH "\U\1\E"'

echo '.SH "OPTIONS OF EVERY COMMAND"'
"$program" segment --help | sed '1,/^Options of every command:/d' | to_roff ''
for command in $("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]\)/\1/p'); do
    printf '.SH "fused\\-lasso %s"\n' "$command"
    "$program" "$command" --help | sed '/^Options of every command:/,$d' | to_roff '.SS "\1"'
done

cat <<'END'
.SH "SEVERAL FILES"
Several files are solved side by side into one output, in the order given.
Each result is named after its file.
A file that is refused is left out, and the others are still printed.
.SH "EXIT STATUS"
0 if all went well, 2 if an option or a file was refused, and 1 for any other failure.
.SH EXAMPLES
.nf
fused\-lasso segment log.csv \-\-y temp \-\-format csv
fused\-lasso segment *.cnr.gz \-\-format seg >cohort.seg
fused\-lasso \-\-port 8080
.fi
.SH "SEE ALSO"
The full manual is in
.IR share/doc/fused\-lasso ,
under the prefix that holds the program.
END
