# Every file under site/ is served at its path there, and Debian's dygraphs beside them.

PAGE_SITE := server/page/site
DYGRAPHS ?= /usr/share/javascript/dygraphs
PAGE_FILES := $(sort $(wildcard $(PAGE_SITE)/*.* $(PAGE_SITE)/*/*.*)) $(DYGRAPHS)/dygraph.min.js

page_path = $(patsubst $(DYGRAPHS)/%,/%,$(patsubst $(PAGE_SITE)/%,/%,$(1)))
page_symbol = page$(subst /,_,$(subst .,_,$(subst -,_,$(call page_path,$(1)))))

# The folders are prerequisites too, since removing a file changes nothing else.
$(BUILD)/page_files.h: $(PAGE_FILES) $(wildcard $(PAGE_SITE)/ $(PAGE_SITE)/*/) server/page/page.mk
	@mkdir -p $(@D)
	@{ $(foreach source,$(PAGE_FILES),printf 'PAGE_FILE(%s, "%s", %s, "%s", %d)\n' \
	    $(call page_symbol,$(source)) $(call page_path,$(source)) $(subst .,,$(suffix $(source))) \
	    $(source) $$(wc -c <$(source));) } >$@

$(BUILD)/server/page/page.o tidy/server/page/page.c: $(BUILD)/page_files.h
