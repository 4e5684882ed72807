/* The text of --help, from the descriptions of the endpoints. The manual page is made from it, so
 * headings end in a colon, and each entry's name is indented by two spaces and its text by six. */
#ifndef SERVER_HELP_H
#define SERVER_HELP_H

#include "server/command/arguments.h"

void help_print_overview(void);
void help_print_command(const command_line *line);

#endif
