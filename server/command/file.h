/* One file of a command, from its path to its response. */
#ifndef SERVER_FILE_H
#define SERVER_FILE_H

#include "server/command/arguments.h"
#include "server/command/host.h"

/* Always fills in the response, whose memory is the share's. `name` is as in api_request. */
void file_solve(api_service *api, const command_line *line, const char *path, const char *name,
                host_share *share, api_response *response);

/* Whether it failed for want of memory that other files held. */
bool file_was_crowded_out(const host_share *share, const api_response *response);

/* Unlike a pipe. */
bool file_can_be_read_twice(const char *path);

#endif
