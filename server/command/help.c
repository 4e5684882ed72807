#include "server/command/help.h"

#include <stdio.h>
#include <string.h>

#include "api/base/number.h"
#include "api/endpoints/registry.h"
#include "api/reply/format.h"
#include "server/command/wording.h"

enum { WIDTH = 80, TEXT_INDENT = 6, TEXT_ROOM = 4096 };

static void print_wrapped(int indent, const char *text)
{
    while (*(text += strspn(text, " "))) {
        size_t size = strcspn(text, " ");
        for (size_t end = size; end <= (size_t)(WIDTH - indent) && text[size];) {
            size = end;
            end += text[end] ? 1 + strcspn(text + end + 1, " ") : 0;
        }
        printf("%*s%.*s\n", indent, "", (int)size, text);
        text += size;
    }
}

static void print_doc(const command_line *line, int indent, const char *doc)
{
    char text[TEXT_ROOM];
    wording_for_commands(line, doc, text, sizeof text);
    print_wrapped(indent, text);
}

static void print_option(option_summary option)
{
    printf("  --%s%s%s\n", option.name, option.argument ? " " : "",
           option.argument ? option.argument : "");
    char text[TEXT_ROOM];
    snprintf(text, sizeof text, option.preset ? "%s (default: %s)" : "%s", option.help,
             option.preset);
    print_wrapped(TEXT_INDENT, text);
}

static void print_choices(const command_line *line, const api_param *param)
{
    const char *before = "";
    for (size_t i = 0; param->choices[i]; i++) {
        if (param == &api_param_format &&
            !api_format_suits(&api_formats[i], line->declared.endpoint))
            continue;
        printf("%s%s", before, param->choices[i]);
        before = "|";
    }
    if (param->type == API_INTEGER)
        printf("|%g..%g", param->min, param->max);
}

static const char *argument_of(const api_param *param)
{
    if (api_takes_columns(param))
        return api_is_by_rows(param) || param->batch_ok ? "COLUMNS" : "COLUMN";
    if (param->type == API_FLAG)
        return "[true|false]";
    if (param->type == API_INTEGER)
        return "INTEGER";
    bool is_numeric =
        param->type == API_NUMBER || param->type == API_NUMBER_LIST || param->type == API_VECTOR;
    return is_numeric ? "NUMBER" : "NAME";
}

static void print_default(const api_param *param)
{
    api_number_text number = api_show_number(param->fallback);
    const char *truth = param->fallback != 0 ? "true" : "false";
    printf(" (default: %s)", param->choices            ? param->choices[(size_t)param->fallback]
                             : param->type == API_FLAG ? truth
                                                       : number.text);
}

static void print_param(const command_line *line, const api_param *param)
{
    printf("  --%s ", param->name);
    if (param->choices)
        print_choices(line, param);
    else
        printf("%s%s%s", argument_of(param), param->word ? "|" : "",
               param->word ? param->word : "");
    if ((api_is_list(param) && api_max_count(param) > 1) || param->per_column)
        printf(",...");
    if (param->has_default)
        print_default(param);
    puts(param->required && !api_is_data(param) ? " (required)" : "");
    print_doc(line, TEXT_INDENT, param->doc);
}

static void print_params(const command_line *line, bool columns)
{
    const api_call *call = &line->declared;
    for (const api_arg *arg = call->args; arg < call->args + call->arg_count; arg++)
        if (api_takes_columns(arg->param) == columns && !arg->param->per_edge)
            print_param(line, arg->param);
}

static void print_shared(const command_line *line)
{
    puts("\nOptions of every command:");
    print_param(line, &option_input);
    print_param(line, &option_charset);
    for (size_t i = 0; options_command_limit(i).name; i++)
        print_option(options_command_limit(i));
}

void help_print_command(const command_line *line)
{
    const api_endpoint *endpoint = line->declared.endpoint;
    printf("Usage: fused-lasso %s [FILE...] [--OPTION VALUE...]\n%s.\n\n",
           command_name(line->endpoint), endpoint->summary);
    print_doc(line, 0, endpoint->description);
    puts("\nColumns of a table, by name or by number from 1 (several as a,b or first:last):");
    print_params(line, true);
    puts("\nOptions:");
    print_params(line, false);
    print_shared(line);
}

void help_print_overview(void)
{
    puts("Usage: fused-lasso COMMAND [FILE...] [--OPTION VALUE...]\n"
         "   or: fused-lasso [--OPTION VALUE...]\n");
    print_wrapped(0, "Finds the steps in noisy signals. A command reads tables or JSON, which may "
                     "be in gzip, from files or standard input, and prints the result. "
                     "fused-lasso COMMAND --help lists its options. With no command, the program "
                     "serves them all over HTTP, with a page for a browser.");
    puts("\nCommands:");
    for (size_t i = 0; i < api_endpoint_count(); i++) {
        printf("  %s\n", command_name(i));
        print_wrapped(TEXT_INDENT, api_endpoint_at(i)->summary);
    }
    puts("\nOptions of the service:");
    for (size_t i = 0; options_of_service(i).name; i++)
        print_option(options_of_service(i));
    puts("\nSizes take K, M or G. Each of these options with a value is also an environment\n"
         "variable: --max-body is FUSED_LASSO_MAX_BODY.");
}
