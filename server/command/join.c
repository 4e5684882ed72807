#include "server/command/join.h"

#include <stdio.h>
#include <string.h>

#include "server/message.h"
#include "server/process/complain.h"

enum { MOST_COLUMNS = 64, NAME_ROOM = 64 };

typedef struct {
    char separator;
    char names[MOST_COLUMNS][NAME_ROOM];
    size_t width;
    /* SEG's first line may say how IGV is to draw the levels. It holds for the whole only if every
     * part has it. */
    char note[NAME_ROOM];
    bool lacks_note;
} joined_table;

static void print(api_text text)
{
    fwrite_unlocked(text.bytes, 1, text.size, stdout);
}

static bool print_object(void *is_first, api_text text)
{
    fputs(*(bool *)is_first ? "{\"results\":[" : ",", stdout);
    *(bool *)is_first = false;
    print((api_text){text.bytes, text.size - strlen("\n")});
    return true;
}

static api_text take_note(api_text *text)
{
    return *text->bytes == '#' ? api_text_split(text, '\n') : api_text_of("");
}

/* The width if it has none of that name. */
static size_t place_of(const joined_table *table, api_text name)
{
    size_t place = 0;
    while (place < table->width && !api_text_is(name, table->names[place]))
        place++;
    return place;
}

/* A new column goes after the one that it follows here. */
static bool add_header(void *argument, api_text text)
{
    joined_table *table = argument;
    api_text note = take_note(&text);
    table->lacks_note |= note.size == 0;
    snprintf(table->note, NAME_ROOM, "%.*s\n", (int)note.size, note.bytes);
    size_t next = 0;
    for (api_text header = api_text_split(&text, '\n'); header.bytes; next++) {
        api_text name = api_text_split(&header, table->separator);
        if (place_of(table, name) < table->width) {
            next = place_of(table, name);
            continue;
        }
        if (table->width == MOST_COLUMNS || name.size >= NAME_ROOM)
            return complain("the results have too many columns to be joined. Use --format json.");
        memmove(table->names[next + 1], table->names[next], (table->width++ - next) * NAME_ROOM);
        snprintf(table->names[next], NAME_ROOM, "%.*s", (int)name.size, name.bytes);
    }
    return true;
}

/* With its quotes, inside which it may hold anything. The text ends in a line end. */
static api_text take_cell(api_text *text, char separator)
{
    size_t size = 0;
    for (bool quoted = false;
         quoted || (text->bytes[size] != separator && text->bytes[size] != '\n'); size++)
        quoted ^= text->bytes[size] == '"';
    api_text cell = {text->bytes, size};
    *text = (api_text){text->bytes + size + 1, text->size - size - 1};
    return cell;
}

static void print_row(const joined_table *table, const api_text *cells)
{
    for (size_t place = 0; place < table->width; place++) {
        print(cells[place]);
        putchar_unlocked(place + 1 < table->width ? table->separator : '\n');
    }
}

static bool print_rows(void *argument, api_text text)
{
    const joined_table *table = argument;
    take_note(&text);
    size_t places[MOST_COLUMNS], width = 0;
    bool is_in_place = true;
    for (api_text header = api_text_split(&text, '\n'); header.bytes; width++) {
        places[width] = place_of(table, api_text_split(&header, table->separator));
        is_in_place &= places[width] == width;
    }
    if (is_in_place && width == table->width) {
        print(text);
        return true;
    }
    /* As in a batch, a flat baseline beside others is 0. */
    api_text cells[MOST_COLUMNS] = {0};
    for (size_t place = 0; place < table->width; place++)
        cells[place] = api_text_of(strcmp(table->names[place], "baseline") == 0 ? "0" : "");
    while (text.size > 0) {
        for (size_t i = 0; i < width; i++)
            cells[places[i]] = take_cell(&text, table->separator);
        print_row(table, cells);
    }
    return true;
}

bool join_results(const result_spool *spool, const spooled_result *results, size_t count,
                  const char *content_type)
{
    if (media_type_is(content_type, MEDIA_TYPE_JSON)) {
        if (!spool_visit(spool, results, count, print_object, &(bool){true}))
            return false;
        puts("]}");
        return true;
    }
    joined_table table = {.separator = media_type_is(content_type, MEDIA_TYPE_TABLE) ? ',' : '\t'};
    if (!spool_visit(spool, results, count, add_header, &table))
        return false;
    api_text header[MOST_COLUMNS];
    for (size_t place = 0; place < table.width; place++)
        header[place] = api_text_of(table.names[place]);
    fputs(table.lacks_note ? "" : table.note, stdout);
    print_row(&table, header);
    return spool_visit(spool, results, count, print_rows, &table);
}
