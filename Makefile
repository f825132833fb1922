# make             build $(BUILD)/percore; installs nothing
# make run         start the live view, with ARGS if given
# make test        unit, command-line and screen tests
# make test-guest  tests on emulated machines with counters (needs Debian 12 on x86-64)
# make test-faults each open, read, write and allocation fails in turn
# make fuzz        libFuzzer on what percore reads, each target for FUZZ_SECONDS
# make bench       overhead beside other tools
# make lint        format, static analysis and layering
#
# All but the first install the packages that they lack. doc/testing.md has the details.

BUILD ?= build
CFLAGS ?= -O2 -g
JOBS ?= $(shell nproc)

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -Iinclude
ALL_CFLAGS = $(LANGUAGE) -pthread $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
LIBS := -lncursesw -ltinfo -ljansson -linih -lzstd -ltraceevent -lm
ifneq ($(filter x86_64%,$(shell $(CC) -dumpmachine 2>/dev/null)),)
LIBS += -lcpuid
endif
LINK = $(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^

SOURCES := $(sort $(wildcard src/*/*.c src/*/*/*.c))
EMBEDDED := $(sort $(wildcard src/catalog/groups/* src/catalog/events/* src/catalog/likwid/* themes/*))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/unit/test_*.c)))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/support/*.c))
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c))
LONG_RECORDING := $(BUILD)/tests/bench/long_recording
BENCH_PROGRAMS := $(filter-out $(LONG_RECORDING),$(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c)))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))

PACKAGES = CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' tools/packages
# A second make, which sees the compiler that the first may have just installed.
PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
WITH_BINARY = PERCORE='$(BUILD)/percore'

.PHONY: all run test test-guest fuzz fuzzers test-faults bench lint programs unit-tests arm64 clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/percore

run:
	@$(PACKAGES) install build
	@$(MAKE) -s $(PARALLEL) all
	@$(BUILD)/percore $(ARGS)

test: TESTS ?= $(wildcard tests/screen) tests/cli $(UNIT_TESTS)
test:
	@$(PACKAGES) install build test
	@$(MAKE) -s $(PARALLEL) all programs unit-tests
	@$(WITH_BINARY) tests/run --jobs $(JOBS) $(TESTS)

test-guest: TESTS ?= tests/guest
test-guest:
	@$(PACKAGES) install build guest
	@tools/unpack-likwid
	@$(MAKE) -s $(PARALLEL) all programs arm64
	@$(WITH_BINARY) tests/run $(TESTS)

test-faults:
	@$(PACKAGES) install build faults
	@$(MAKE) -s $(PARALLEL) all programs
	@$(WITH_BINARY) tests/run tests/faults

# With FUZZ_SECONDS empty, each target runs briefly and with a fixed seed.
fuzz: FUZZ_SECONDS ?= 60
fuzz: TESTS ?= tests/fuzz
fuzz:
	@$(PACKAGES) install build test ci
	@$(MAKE) -s $(PARALLEL) fuzzers BUILD=$(BUILD)/fuzz CC=clang \
		CFLAGS='-g -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
	@PERCORE='$(BUILD)/fuzz/percore' FUZZ_SECONDS=$(FUZZ_SECONDS) tests/run $(TESTS)

bench:
	@$(PACKAGES) install build bench
	@$(MAKE) -s $(PARALLEL) all programs $(LONG_RECORDING)
	@$(WITH_BINARY) tests/bench/bench $(ARGS)

lint:
	@$(PACKAGES) install build test lint
	@JOBS=$(JOBS) tools/lint $(LANGUAGE) $(CPPFLAGS)

programs: $(TEST_PROGRAMS) $(BENCH_PROGRAMS)

unit-tests: $(UNIT_TESTS) $(LONG_RECORDING)

fuzzers: $(FUZZERS)

# Against the libraries of the guest that will run it.
arm64:
	root=$$(tests/guest/guest arm64 --sysroot) && triple=aarch64-linux-gnu && \
	$(MAKE) BUILD=$(BUILD)/arm64 CC=$$triple-gcc \
		CPPFLAGS="--sysroot=$$root -isystem $$root/usr/include/$$triple" \
		LDFLAGS="-L$$root/usr/lib/$$triple -Wl,-rpath-link,$$root/lib/$$triple" all programs

$(BUILD)/percore: $(OBJECTS)
	$(LINK) $(LIBS) $(LDLIBS)

$(BUILD)/libpercore.a: $(filter-out %/cli/main.o,$(OBJECTS))
	rm -f $@
	$(AR) rcs $@ $^

$(LONG_RECORDING): %: %.o $(BUILD)/libpercore.a
	$(LINK) $(LIBS) $(LDLIBS)

$(UNIT_TESTS): %: %.o $(UNIT_SUPPORT) $(BUILD)/libpercore.a
	$(LINK) -lcmocka $(LIBS) $(LDLIBS)

# The layers above the reports read no files, and would only make the build longer.
$(FUZZERS): %: %.o $(BUILD)/tests/fuzz/fuzzing.o \
		$(filter-out $(addprefix $(BUILD)/src/,cli/% monitor/% ui/%),$(OBJECTS))
	$(LINK) -fsanitize=fuzzer $(LIBS) $(LDLIBS)

# A sanitizer would add to their known counts.
$(TEST_PROGRAMS) $(BENCH_PROGRAMS): override CFLAGS := $(filter-out -fsanitize%,$(CFLAGS))
$(TEST_PROGRAMS) $(BENCH_PROGRAMS): %: %.o
	$(LINK) $(LDLIBS)

$(BUILD)/packages.checked: tools/packages
	@$(PACKAGES) check build
	@mkdir -p $(@D) && touch $@

$(BUILD)/%.o: %.c | $(BUILD)/packages.checked
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

# The folders are prerequisites too, so that removing a file is noticed.
$(BUILD)/embedded.o: tools/embed $(EMBEDDED) $(sort $(dir $(EMBEDDED))) | $(BUILD)/packages.checked
	tools/embed $(EMBEDDED) >$(@:.o=.c)
	$(CC) $(ALL_CFLAGS) -c -o $@ $(@:.o=.c)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d) $(LONG_RECORDING).d $(FUZZERS:=.d) $(BUILD)/tests/fuzz/fuzzing.d $(UNIT_SUPPORT:.o=.d)
