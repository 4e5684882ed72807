/* What HTTP and the command line both ask of a request or a response. */
#ifndef SERVER_MESSAGE_H
#define SERVER_MESSAGE_H

#include "api/api.h"

#define MEDIA_TYPE_JSON "application/json"
#define MEDIA_TYPE_TABLE "text/csv"
#define MEDIA_TYPE_BINARY "application/octet-stream"

/* Whether a Content-Type, or NULL, names this type, whatever its parameters. */
bool media_type_is(const char *content_type, const char *type);

/* JSON or a table, by the first characters of a padded body. */
const char *media_type_guess(const char *body);

/* For a guessed type and its parameters. */
enum { CONTENT_TYPE_ROOM = 160 };

size_t response_size(const api_response *response);

#endif
