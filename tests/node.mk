# The checks that need Node.js (20 or later). Nothing else in the build does.

NODE_TEST = PROGRAM=$(PROGRAM) node --test --test-concurrency=1 --test-reporter=spec

.PHONY: test-browser test-contract lint-js format-js node-tools

node-tools:
	@node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)' 2>/dev/null || \
	    { echo "This needs Node.js 20 or later, and Debian 12's is 18." >&2; exit 1; }

node_modules/.package-lock.json: package-lock.json | node-tools
	npm ci --no-audit --no-fund --ignore-scripts

BROWSERS ?= chromium firefox
chromium_PACKAGE = $(if $(CHROMIUM)$(shell command -v chromium),,chromium)
firefox_PACKAGE = $(if $(FIREFOX)$(shell command -v firefox-esr || command -v firefox),,firefox-esr)

test-browser: node_modules/.package-lock.json
	@$(INSTALL_PACKAGES) $(PACKAGES) curl $(foreach browser,$(BROWSERS),$($(browser)_PACKAGE))
	@$(MAKE) -s $(REMAKE) all
	for browser in $(BROWSERS); do \
	    TEST_BROWSER=$$browser $(NODE_TEST) tests/browser/*.test.js || exit; \
	done

test-contract: node_modules/.package-lock.json
	@$(INSTALL_PACKAGES) $(PACKAGES) curl jq
	@$(MAKE) -s $(REMAKE) all
	$(NODE_TEST) tests/contract/*.test.js

WEB_SOURCES := server/page eslint.config.js 'tests/**/*.js'

lint-js: node_modules/.package-lock.json
	npx prettier --check $(WEB_SOURCES)
	npx eslint --max-warnings 0 .
	npx tsc --project server/page

format-js: node_modules/.package-lock.json
	npx prettier --log-level warn --write $(WEB_SOURCES)
