# Each tests/LAYER/test_NAME.c is one Check program. `make test-core` runs a layer's programs and
# `make test-core/chain` one of them.

TESTS := $(subst /test_,/,$(patsubst tests/%.c,%,$(wildcard tests/*/test_*.c)))
TEST_LAYERS := core api server

.PHONY: test $(addprefix test-,$(TEST_LAYERS) $(TESTS))
test:
	@$(INSTALL_PACKAGES) $(PACKAGES) check
	@$(MAKE) -s $(REMAKE) --output-sync $(addprefix test-,$(TEST_LAYERS))

$(BUILD)/libsupport.a: $(call objects_in,tests/support)

define test_rules
$(BUILD)/tests/$(1): $(BUILD)/tests/$(subst /,/test_,$(1)).o $(BUILD)/libsupport.a $(LAYERS)
	$$(LINK) $$(shell pkg-config --libs check)
test-$(1): $(BUILD)/tests/$(1) $(if $(filter server/%,$(1)),$(PROGRAM))
	@PROGRAM=$(PROGRAM) $$<
test-$(patsubst %/,%,$(dir $(1))): test-$(1)
endef
$(foreach name,$(TESTS),$(eval $(call test_rules,$(name))))
