#include "core/segment/joint/haar.h"

/* The last block of a segment may be as short as half its length. */
static size_t pairs_in(const fl_boundaries *boundaries, size_t k, size_t length)
{
    return (boundaries->at[k + 1] - boundaries->at[k] + length / 2) / (2 * length);
}

fl_status fl_haar_init(fl_scratch *scratch, const fl_boundaries *boundaries, size_t most,
                       fl_haar *haar)
{
    *haar = (fl_haar){0};
    for (size_t j = 0, length = 1; j < FL_HAAR_LENGTHS; j++, length *= 2) {
        size_t total = 0;
        for (size_t k = 0; k < boundaries->segments; k++)
            total += pairs_in(boundaries, k, length);
        if (total == 0)
            break;
        size_t count = haar->count[j] = total < most ? total : most;
        if (!(haar->pairs[j] = fl_scratch_take(scratch, count, sizeof(fl_block_pair))))
            return FL_ENOMEM;
        for (size_t taken = 0, k = 0, passed = 0; taken < count; taken++) {
            size_t wanted = taken * total / count;
            while (passed + pairs_in(boundaries, k, length) <= wanted)
                passed += pairs_in(boundaries, k++, length);
            size_t start = boundaries->at[k] + 2 * length * (wanted - passed);
            size_t end = start + 2 * length < boundaries->at[k + 1] ? start + 2 * length
                                                                    : boundaries->at[k + 1];
            haar->pairs[j][taken] =
                (fl_block_pair){(uint32_t)start, (uint32_t)(start + length), (uint32_t)end};
        }
        haar->lengths++;
    }
    return FL_OK;
}
