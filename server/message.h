/* What HTTP and the command line both ask of a request or a response. */
#ifndef SERVER_MESSAGE_H
#define SERVER_MESSAGE_H

#include "api/api.h"

#define MEDIA_TYPE_JSON "application/json"
#define MEDIA_TYPE_TABLE "text/csv"
#define MEDIA_TYPE_BINARY "application/octet-stream"

/* Whether a Content-Type, or NULL, names this type, whatever its parameters. */
bool media_type_is(const char *content_type, const char *type);

/* Gives the padded body the type that it looks to be, JSON or a table, with the parameters (such as
 * "; charset=latin1") after it. The request then points into the room. */
enum { CONTENT_TYPE_ROOM = 160 };
void request_guess_type(api_request *request, const char *parameters, char room[CONTENT_TYPE_ROOM]);

size_t response_size(const api_response *response);

#endif
