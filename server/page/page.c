#include "server/page/page.h"

#include <string.h>

#define TYPE_html "text/html; charset=utf-8"
#define TYPE_css "text/css; charset=utf-8"
#define TYPE_js "text/javascript; charset=utf-8"
#define TYPE_svg "image/svg+xml"

/* page.mk writes page_files.h, with one PAGE_FILE for each file. The first pass has the assembler
 * include the bytes, and the second lists them. */
#define PAGE_FILE(symbol, path, extension, source, size)                                           \
    __asm__(".pushsection .rodata\n"                                                               \
            ".globl " #symbol "\n.hidden " #symbol "\n" #symbol ": .incbin \"" source "\"\n"       \
            ".popsection");                                                                        \
    extern const char symbol[]; // NOLINT(bugprone-macro-parentheses): a name, not an expression
#include "page_files.h"
#undef PAGE_FILE

static const page_asset assets[] = {
#define PAGE_FILE(symbol, path, extension, source, size) {path, TYPE_##extension, symbol, size},
#include "page_files.h"
};

const page_asset *page_find(const char *path)
{
    if (strcmp(path, "/") == 0)
        path = "/index.html";
    for (size_t i = 0; i < sizeof assets / sizeof *assets; i++)
        if (strcmp(path, assets[i].path) == 0)
            return &assets[i];
    return NULL;
}
