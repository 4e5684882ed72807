#include "api/reply/rows.h"

#include "api/signal/fit.h"

bool api_lists_samples(const api_endpoint *endpoint)
{
    const api_param *const *param = endpoint->params;
    while (*param && *param != &api_param_y)
        param++;
    return *param && api_member_is_in(endpoint->reply, &api_member_estimate);
}

const api_param *api_describe_rows(const api_endpoint *endpoint, api_rows_param *room)
{
    *room = (api_rows_param){
        .param = {.name = "rows",
                  .type = API_CHOICE,
                  .choices = room->choices,
                  .doc = "What CSV has a row for: the first of these if omitted. It implies "
                         "format=csv."}};
    size_t count = 0;
    if (api_lists_samples(endpoint))
        room->choices[count++] = "samples";
    for (const api_member *const *member = endpoint->reply; *member; member++) {
        if ((*member)->type == API_OUT_TABLE) {
            room->tables[count] = *member;
            room->choices[count++] = (*member)->name;
        }
    }
    return count > 0 ? &room->param : NULL;
}

const api_member *api_listed_table(const api_call *call)
{
    return call->rows.tables[api_integer(call, &call->rows.param)];
}
