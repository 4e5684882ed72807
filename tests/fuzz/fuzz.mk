# Each tests/fuzz/fuzz_NAME.c is a libFuzzer target, seeded with the lines of seeds/NAME.txt.
# `make fuzz` is a short run with a fixed seed; `make fuzz-NAME FUZZ=-max_total_time=900` a long one.
# Instrumented loops cannot be vectorised, so clang is told not to warn of that.

FUZZERS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ ?= -seed=1 -runs=50000

.PHONY: fuzz $(addprefix fuzz-,$(FUZZERS)) $(addprefix run-fuzzer-,$(FUZZERS))
fuzz $(addprefix fuzz-,$(FUZZERS)):
	@$(INSTALL_PACKAGES) $(PACKAGES) check clang libclang-rt-dev
	@$(MAKE) -s $(REMAKE) CC=clang CXX=clang++ BUILD=build/fuzz \
	    SANITIZE=fuzzer-no-link,address,undefined WERROR='$(WERROR) -Wno-pass-failed' \
	    $(addprefix run-fuzzer-,$(if $(filter fuzz,$@),$(FUZZERS),$(@:fuzz-%=%)))

$(BUILD)/fuzzers/%: $(BUILD)/tests/fuzz/fuzz_%.o $(BUILD)/tests/fuzz/harness.o \
    $(BUILD)/libsupport.a $(LAYERS)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer $(shell pkg-config --libs check)

$(addprefix run-fuzzer-,$(FUZZERS)): run-fuzzer-%: $(BUILD)/fuzzers/%
	@mkdir -p $<.corpus; n=0; while IFS= read -r line; do \
	    n=$$((n + 1)); env printf %b "$$line" >$<.corpus/seed-$$n; done <tests/fuzz/seeds/$*.txt
	@$< $(FUZZ) -max_len=4096 -timeout=60 -artifact_prefix=$<- $<.corpus 2>$<.log || \
	    { tail -n 60 $<.log; exit 1; }
	@echo "fuzz-$*: $$(tail -n 1 $<.log)"
