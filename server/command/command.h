/* An endpoint's job on files, with no server. docs/commands.md is its manual. */
#ifndef SERVER_COMMAND_H
#define SERVER_COMMAND_H

/* As is usual, 2 says that the program was called wrongly, or with bad input. */
enum { EXIT_REFUSED = 2 };

/* `words` start with the command and end in NULL. Returns the exit status. Call it once. */
int command_run(char **words);

#endif
