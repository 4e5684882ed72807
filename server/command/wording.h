/* api/ writes for callers over HTTP. This puts its terms into the command line's. */
#ifndef SERVER_WORDING_H
#define SERVER_WORDING_H

#include "server/command/arguments.h"

/* Copies the text, cut to fit, with options for the query and files for bodies. What stands in
 * quotes or brackets, and a list of columns, is the user's own and stays as it is. */
void wording_for_commands(const command_line *line, const char *text, char *out, size_t room);

#endif
