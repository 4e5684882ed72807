#ifndef SERVER_NAMES_H
#define SERVER_NAMES_H

#include <stddef.h>

/* What to call each file's result: "tumour" for data/tumour.cnr.gz. If that would make two alike,
 * all go by their paths. One block from malloc, or NULL. */
char **names_of_files(char *const *paths, size_t count);

#endif
