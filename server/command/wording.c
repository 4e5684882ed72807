#include "server/command/wording.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* The first that fits is used. With no replacement, the rest of the text goes too. */
static const struct {
    const char *phrase, *replacement;
} phrases[] = {
    {" Send it with: curl", NULL},
    {", as when curl's -d strips the line ends from a file", ""},
    {", with curl's --data-binary", ""},
    {"If omitted, the Accept header decides, and then it is JSON", "JSON if omitted"},
    {"Check it against /openapi.json", "See --help"},
    {"in both the query and the body", "both as an option and in the file"},
    {"its type says", "--input says"},
    {"as application/octet-stream", "with --input binary"},
    {"send the table as text/csv", "give a table, not JSON"},
    {"in Content-Type", "with --charset"},
    {" to its Content-Type", ""},
    {"in na", "in --na"},
    {"with skip", "with --skip"},
    {"A number in the query", "A number in an option"},
    {" to the query", ""},
    {" in the query", ""},
    {"the query", "the command"},
    {"The query", "The command"},
    {"body", "file"},
    {"request", "job"},
    {"reply", "result"},
    {"Send", "Give"},
    {"send", "give"},
    {"as sent", "as given"},
    {"/v1/", ""},
};

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || (unsigned char)letter >= 0x80;
}

static size_t word_size(const char *at)
{
    size_t size = 0;
    while (is_in_word(at[size]))
        size++;
    return size;
}

static bool starts_with(const char *at, const char *phrase)
{
    size_t size = strlen(phrase);
    return strncmp(at, phrase, size) == 0 && !(is_in_word(at[size - 1]) && is_in_word(at[size]));
}

/* Of the user's own text that starts here, or 0. */
static size_t own_text_size(const char *at)
{
    const char *end = *at == '"' ? strchr(at + 1, '"') : *at == '(' ? strchr(at, ')') : NULL;
    if (end)
        return (size_t)(end + 1 - at);
    if (!starts_with(at, "The columns are:"))
        return 0;
    /* One sentence of advice may follow. */
    for (const char *stop = at; (stop = strstr(stop + 1, ". "));)
        end = isupper((unsigned char)stop[2]) ? stop : end;
    return end ? (size_t)(end - at) : strlen(at);
}

/* A bare name is taken for its option only if it was one, or is lacking: a JSON file may have given
 * it instead. A plain word such as "penalty" must also be the subject. */
static bool means_option(const command_line *line, const api_param *param, const char *after,
                         bool is_first)
{
    if (api_is_data(param))
        return false;
    return starts_with(after, " is required") ||
           (arguments_give(line, param->name) && (is_first || strpbrk(param->name, "_12")));
}

/* Writes what stands for the start of `at`, and returns how much of it that was. */
static size_t reword_start(const command_line *line, const char *at, bool is_first, FILE *out)
{
    for (size_t i = 0; i < sizeof phrases / sizeof *phrases; i++) {
        if (!starts_with(at, phrases[i].phrase))
            continue;
        fputs(phrases[i].replacement ? phrases[i].replacement : "", out);
        return strlen(phrases[i].replacement ? phrases[i].phrase : at);
    }
    size_t size = word_size(at);
    const api_param *param = arguments_find(line, (api_text){at, size});
    if (param && at[size] == '=') {
        const char *value = at + size + 1;
        bool is_empty = strchr(" ,.", *value);
        fprintf(out, "--%s%c%.*s", param->name, is_empty ? '=' : ' ', (int)word_size(value), value);
        return size + 1 + word_size(value);
    }
    if (param && means_option(line, param, at + size, is_first))
        fputs("--", out);
    size += size == 0;
    fwrite(at, 1, size, out);
    return size;
}

void wording_for_commands(const command_line *line, const char *text, char *out, size_t room)
{
    snprintf(out, room, "%s", text);
    FILE *stream = fmemopen(out, room - 1, "w");
    if (!stream)
        return;
    out[room - 1] = '\0';
    for (const char *at = text; *at;) {
        size_t own = own_text_size(at);
        fwrite(at, 1, own, stream);
        at += own ? own : reword_start(line, at, at == text, stream);
    }
    fclose(stream);
}
