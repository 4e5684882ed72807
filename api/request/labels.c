#include "api/request/labels.h"

#include "api/base/arena.h"
#include "api/base/utf8.h"
#include "core/base/clock.h"
#include "core/base/random.h"

/* The bucket that holds this text, or the free one where it belongs. */
static uint32_t *bucket_for(const api_label_index *index, api_text text)
{
    fl_random hash = {api_text_hash(text, index->seed)};
    for (size_t at = fl_random_bits(&hash);; at++) {
        uint32_t *bucket = &index->buckets[at & (index->bucket_count - 1)];
        if (*bucket == 0 || api_text_same(index->arg->labels.distinct[*bucket - 1].text, text))
            return bucket;
    }
}

static fl_status add_buckets(api_label_index *index)
{
    const api_labels *labels = &index->arg->labels;
    fl_free(index->call->ctx, index->buckets);
    index->bucket_count = index->bucket_count ? 2 * index->bucket_count : 64;
    index->buckets = fl_alloc_zeroed(index->call->ctx, index->bucket_count, sizeof(uint32_t));
    if (!index->buckets)
        return FL_ENOMEM;
    /* Unknown to the sender, so that no set of labels collides every time. */
    index->seed = (uint64_t)(fl_seconds() * 1e9);
    for (uint32_t id = 0; id < labels->distinct_count; id++)
        *bucket_for(index, labels->distinct[id].text) = id + 1;
    return FL_OK;
}

static fl_status add_label(api_label_index *index, api_label label, size_t sample)
{
    api_call *call = index->call;
    api_arg *arg = index->arg;
    if (label.text.size > API_MAX_LABEL_BYTES)
        return api_refuse(call, arg->param->name, "%s is longer than the limit of %d bytes.",
                          api_show_place(arg, sample).text, API_MAX_LABEL_BYTES);
    if (api_utf8_prefix(label.text) < label.text.size)
        return api_refuse(call, arg->param->name, "%s is not UTF-8. Save the text as UTF-8.",
                          api_show_place(arg, sample).text);
    api_labels *labels = &arg->labels;
    labels->distinct = api_grow(call->ctx, labels->distinct, labels->distinct_count, sizeof label);
    if (!labels->distinct)
        return FL_ENOMEM;
    FL_TRY(api_text_copy(call->ctx, label.text, &label.text));
    labels->distinct[labels->distinct_count++] = label;
    return FL_OK;
}

fl_status api_label_id(api_label_index *index, api_label label, size_t sample, uint32_t *id)
{
    const api_labels *labels = &index->arg->labels;
    if (2 * labels->distinct_count >= index->bucket_count)
        FL_TRY(add_buckets(index));
    uint32_t *bucket = bucket_for(index, label.text);
    if (*bucket == 0) {
        FL_TRY(add_label(index, label, sample));
        *bucket = (uint32_t)labels->distinct_count;
    }
    *id = *bucket - 1;
    return FL_OK;
}
