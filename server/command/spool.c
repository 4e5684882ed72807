#include "server/command/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "server/message.h"
#include "server/process/complain.h"

static bool fail(void)
{
    return complain("cannot keep the results in a temporary file: %s. TMPDIR chooses its folder.",
                    strerror(errno));
}

bool spool_open(result_spool *spool)
{
    const char *folder = getenv("TMPDIR");
    spool->size = 0;
    spool->descriptor = open(folder ? folder : "/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    /* A container may have nowhere to write. */
    if (spool->descriptor < 0)
        spool->descriptor = memfd_create("results", MFD_CLOEXEC);
    return spool->descriptor >= 0 || fail();
}

bool spool_add(result_spool *spool, const api_response *response, spooled_result *result)
{
    /* Each starts on a page, so that it can be mapped alone. */
    size_t size = response_size(response), page = (size_t)getpagesize();
    size_t start = atomic_fetch_add(&spool->size, (size + page - 1) / page * page), offset = start;
    for (size_t i = 0; i < response->piece_count; i++) {
        for (api_piece rest = response->pieces[i]; rest.size > 0;) {
            ssize_t count = pwrite(spool->descriptor, rest.bytes, rest.size, (off_t)offset);
            if (count <= 0)
                return fail();
            rest = (api_piece){rest.bytes + count, rest.size - (size_t)count};
            offset += (size_t)count;
        }
    }
    *result = (spooled_result){response->content_type, start, size};
    return true;
}

bool spool_visit(const result_spool *spool, const spooled_result *results, size_t count,
                 spool_visitor *visit, void *argument)
{
    for (const spooled_result *result = results; result < results + count; result++) {
        if (result->size == 0)
            continue;
        char *bytes = mmap(NULL, result->size, PROT_READ, MAP_PRIVATE, spool->descriptor,
                           (off_t)result->offset);
        if (bytes == MAP_FAILED)
            return fail();
        bool goes_on = visit(argument, (api_text){bytes, result->size});
        munmap(bytes, result->size);
        if (!goes_on)
            return false;
    }
    return true;
}
