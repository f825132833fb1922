# make             build $(BUILD)/percore and the marker library; installs nothing
# make install     below PREFIX (/usr/local) and DESTDIR; `make uninstall` undoes it
# make static      build $(BUILD)/percore-static, which needs no other file
# make deb         build a Debian package in $(BUILD)/deb
# make run         start the live view, with ARGS if given
# make test        unit, command-line and screen tests
# make test-unit   only the unit tests, which take seconds
# make test-sanitized  the tests of `make test`, built by clang with ASan and UBSan
# make test-guest  tests on emulated machines with counters (needs Debian 12 on x86-64)
# make test-silicon   tests on Linux's own PMU drivers, over modelled counters (the same needs)
# make test-browser   the HTML report, in headless Chromium
# make test-faults each open, read, write and allocation fails in turn
# make test-hardware  loops of known counts, on this machine's own PMU
# make test-package   install from a fresh clone, and from the Debian package
# make test-portability  Debian 13, GCC 8 with glibc 2.28, and the static binary (needs root)
# make fuzz        libFuzzer on what percore reads, each target for FUZZ_SECONDS
# make bench       overhead beside other tools
# make lint        format, static analysis and layering
#
# From `make deb` on, they install the packages that they lack. doc/testing.md has the details.

BUILD ?= build
CFLAGS ?= -O2 -g
JOBS ?= $(shell nproc)

PREFIX ?= /usr/local
# Some shells leave the ~ of PREFIX=~/.local alone.
override PREFIX := $(PREFIX:~/%=$(HOME)/%)
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
PYTHONDIR ?= $(PREFIX)/share/percore/python
MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/percore
UNITDIR ?= $(PREFIX)/lib/systemd/system
BASHDIR ?= $(PREFIX)/share/bash-completion/completions
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions
FISHDIR ?= $(PREFIX)/share/fish/vendor_completions.d

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla
# These decide what a stored digest of findings means. If their checksum differs from that in a
# recording, its samples are checked again.
RULE_SOURCES := include/percore/metric/findings/evidence.h \
	$(addprefix src/metric/,column.c evaluate.c measurement.c row.c table.c \
	$(addprefix findings/,evidence.c evidence.h result.c result.h rules.c rules.h walk.c)) \
	$(sort $(wildcard src/metric/findings/blame/*))
RULES_CHECKSUM := $(firstword $(shell cat $(RULE_SOURCES) | cksum))
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -DRULES_CHECKSUM=$(RULES_CHECKSUM) -Iinclude -iquote src
ALL_CFLAGS = $(LANGUAGE) -pthread $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
LIBS := -ljansson -linih -liberty -lm -ldl -lrt
# percore loads these when it needs them. Only the static binary links them in.
LOADED_LIBS := -lncursesw -ltinfo -lpfm -ltraceevent -lelf -llzma -lzstd -lz
LINK = $(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^

STATIC_SOURCES := $(sort $(wildcard src/static/*.c))
MARKER_SOURCES := $(sort $(wildcard src/marker/*.c))
MARKER_OBJECTS := $(MARKER_SOURCES:%.c=$(BUILD)/%.o)
MARKER_SONAME := libpercore-marker.so.0
MARKER_LIBRARIES := $(addprefix $(BUILD)/,libpercore-marker.a libpercore-marker.so $(MARKER_SONAME))
SOURCES := $(filter-out $(STATIC_SOURCES) $(MARKER_SOURCES),$(sort $(shell find src -name '*.c')))
EMBEDDED := $(sort $(wildcard data/*/* themes/*))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o
STATIC_OBJECTS := $(STATIC_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/terminfo.o
# These calls need files of the system. The linker sends them to src/static.
STATIC_WRAPPED := dlopen dlsym getpwuid getgrouplist setlocale tgetent newterm
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/unit/test_*.c)))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/support/*.c))
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c))
LONG_RECORDING := $(BUILD)/tests/bench/long_recording
BENCH_PROGRAMS := $(filter-out $(LONG_RECORDING),$(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c)))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SUPPORT := $(patsubst %,$(BUILD)/tests/%.o,fuzz/fuzzing fuzz/texts unit/support/pmu_tree)
UNIT := systemd/percore-prometheus.service
# These get a folder of their own, so that they never replace LIKWID's files of the same names.
LIKWID_INTERFACE := include/likwid-marker.h include/likwid.h bindings/likwid.f90
PKG_CONFIG_FILE = $(LIBDIR)/pkgconfig/percore-marker.pc
# The dynamic linker knows only the system's own folders, so programs are told of any other.
RUNPATH = $(if $(filter /usr/lib%,$(LIBDIR)),,-Wl$(comma)-rpath$(comma)$${libdir})
comma := ,
VERSION := $(shell sed -n 's/^.define VERSION "\(.*\)"/\1/p' src/cli/main.c)
DOCS := README.md CHANGELOG.md $(filter-out %.1 %.service,$(wildcard doc/*.*))

PACKAGES = CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' tools/packages
# A second make, which sees the compiler that the first may have just installed.
PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
# One build serves the tests under sanitizers and the fuzzers.
SANITIZED = BUILD=$(BUILD)/sanitized CC=clang CFLAGS='-g1 -O1 -Werror \
	-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
WITH_BINARY = PERCORE='$(BUILD)/percore'

.PHONY: all run test test-unit test-guest fuzz fuzzers test-faults bench lint programs unit-tests arm64 clean
.PHONY: install uninstall deb test-hardware test-package test-silicon test-portability test-sanitized static
.PHONY: test-browser
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/percore $(MARKER_LIBRARIES)

static: $(BUILD)/percore-static

# $(call each_installed,ACTION) calls ACTION with a mode, a file of ours and its place.
define each_installed
$(call $1,755,$(BUILD)/percore,$(BINDIR)/percore)
$(call $1,644,doc/percore.1,$(MANDIR)/man1/percore.1)
$(call $1,644,$(UNIT),$(UNITDIR)/$(notdir $(UNIT)))
$(call $1,644,completions/percore.bash,$(BASHDIR)/percore)
$(call $1,644,completions/percore.zsh,$(ZSHDIR)/_percore)
$(call $1,644,completions/percore.fish,$(FISHDIR)/percore.fish)
$(call $1,644,$(BUILD)/libpercore-marker.a,$(LIBDIR)/libpercore-marker.a)
$(call $1,644,$(BUILD)/libpercore-marker.so,$(LIBDIR)/$(MARKER_SONAME))
$(call $1,644,bindings/percore-marker.pc.in,$(PKG_CONFIG_FILE))
$(call $1,644,include/percore/marker.h,$(INCLUDEDIR)/percore/marker.h)
$(foreach file,$(LIKWID_INTERFACE),$(call $1,644,$(file),$(INCLUDEDIR)/percore/likwid/$(notdir $(file))) &&) true
$(call $1,644,bindings/percore_marker.py,$(PYTHONDIR)/percore_marker.py)
$(foreach doc,$(DOCS),$(call $1,644,$(doc),$(DOCDIR)/$(doc)) &&) true
endef
copy = install -D -m $1 $2 '$(DESTDIR)$3'
remove = rm -f '$(DESTDIR)$3'

install: all
	$(call each_installed,copy)
	sed -i 's|^ExecStart=percore |ExecStart=$(BINDIR)/percore |' \
		'$(DESTDIR)$(UNITDIR)/$(notdir $(UNIT))'
	sed -i $(foreach name,INCLUDEDIR LIBDIR PYTHONDIR RUNPATH VERSION,-e 's|@$(name)@|$($(name))|') \
		'$(DESTDIR)$(PKG_CONFIG_FILE)'
	ln -sf $(MARKER_SONAME) '$(DESTDIR)$(LIBDIR)/libpercore-marker.so'

uninstall:
	$(call each_installed,remove)
	rm -f '$(DESTDIR)$(LIBDIR)/libpercore-marker.so'
	rmdir '$(DESTDIR)$(DOCDIR)/doc' '$(DESTDIR)$(DOCDIR)' '$(DESTDIR)$(INCLUDEDIR)/percore/likwid' \
		'$(DESTDIR)$(INCLUDEDIR)/percore' 2>/dev/null || true

# In a copy, because dpkg-buildpackage cleans the tree and writes beside it.
deb:
	@$(PACKAGES) install build deb
	rm -rf $(BUILD)/deb && mkdir -p $(BUILD)/deb/source
	cp -R --parents Makefile README.md CHANGELOG.md bindings completions data debian doc include src themes tools $(UNIT) \
		$(BUILD)/deb/source
	cd $(BUILD)/deb/source && env -u MAKEFLAGS -u BUILD \
		dpkg-buildpackage --build=binary --no-sign --ignore-builtin-builddeps --jobs=$(JOBS)

run:
	@$(PACKAGES) install build
	@$(MAKE) -s $(PARALLEL) all
	@$(BUILD)/percore $(ARGS)

test: TESTS ?= $(UNIT_TESTS) tests/screen tests/cli
test:
	@$(PACKAGES) install build test
	@$(MAKE) -s $(PARALLEL) all programs unit-tests
	@$(WITH_BINARY) tests/run --jobs $(JOBS) $(TESTS)

test-unit:
	@$(MAKE) -s --no-print-directory test TESTS='$(UNIT_TESTS)'

test-sanitized:
	@$(PACKAGES) install build test fuzz
	@$(MAKE) --no-print-directory test $(SANITIZED)

test-guest: TESTS ?= tests/guest
test-guest:
	@$(PACKAGES) install build guest
	@tools/unpack-likwid
	@$(MAKE) -s $(PARALLEL) all programs arm64
	@$(WITH_BINARY) JOBS=$(JOBS) tests/run --together $(TESTS)

test-silicon: TESTS ?= tests/silicon
test-silicon:
	@$(PACKAGES) install build silicon
	@tools/unpack-likwid
	@$(MAKE) -s $(PARALLEL) all programs
	@$(WITH_BINARY) JOBS=$(JOBS) tests/run --together $(TESTS)

test-browser: TESTS ?= tests/browser
test-browser:
	@$(PACKAGES) install build test browser
	@$(MAKE) -s $(PARALLEL) all programs $(LONG_RECORDING)
	@$(WITH_BINARY) tests/run --jobs $(JOBS) $(TESTS)

test-faults:
	@$(PACKAGES) install build faults
	@$(MAKE) -s $(PARALLEL) all programs
	@$(WITH_BINARY) tests/run tests/faults

test-hardware:
	@$(PACKAGES) install build
	@$(MAKE) -s $(PARALLEL) all $(BUILD)/tests/programs/work
	@$(WITH_BINARY) tests/hardware/check

test-package:
	@$(PACKAGES) install build deb package
	@tests/run tests/package

test-portability: TESTS ?= tests/portability
test-portability:
	@$(PACKAGES) install build static test roots
	@$(MAKE) -s $(PARALLEL) all programs static
	@$(WITH_BINARY) tests/run $(TESTS)

# With FUZZ_SECONDS empty, each target runs briefly and with a fixed seed.
fuzz: FUZZ_SECONDS ?= 60
fuzz: TESTS ?= tests/fuzz
fuzz:
	@$(PACKAGES) install build test fuzz
	@$(MAKE) -s $(PARALLEL) fuzzers $(SANITIZED)
	@PERCORE='$(BUILD)/sanitized/percore' FUZZ_SECONDS=$(FUZZ_SECONDS) tests/run $(TESTS)

bench:
	@$(PACKAGES) install build guest bench browser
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

# The library goes into the user's programs, which need not have a sanitizer's runtime.
$(MARKER_OBJECTS) $(MARKER_LIBRARIES): override CFLAGS := $(filter-out -fsanitize%,$(CFLAGS)) \
	-fPIC -fvisibility=hidden -fno-plt

$(BUILD)/libpercore-marker.a: $(MARKER_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

# It is never unloaded, so that the threads of a program keep their counts.
$(BUILD)/libpercore-marker.so: $(MARKER_OBJECTS)
	$(LINK) -shared -Wl,-soname,$(MARKER_SONAME),-z,nodelete,-z,defs

$(BUILD)/$(MARKER_SONAME): | $(BUILD)/libpercore-marker.so
	ln -sf libpercore-marker.so $@

$(BUILD)/percore-static: $(OBJECTS) $(STATIC_OBJECTS)
	$(LINK) -static $(STATIC_WRAPPED:%=-Wl,--wrap=%) $(LOADED_LIBS) $(LIBS) $(LDLIBS)

# With -Q2, tic prints the compiled entry in the form that ncurses takes in $TERMINFO.
$(BUILD)/terminfo.o: src/static/ansi.terminfo tools/packages | $(BUILD)/packages.checked
	@$(PACKAGES) check static
	entry=$$(tic -x -I -0 -Q2 -q $<) && \
		echo "const char ansi_terminfo[] = \"$$entry\";" | $(CC) $(ALL_CFLAGS) -x c -c -o $@ -

$(BUILD)/libpercore.a: $(filter-out %/cli/main.o,$(OBJECTS))
	rm -f $@
	$(AR) rcs $@ $^

$(LONG_RECORDING): %: %.o $(BUILD)/libpercore.a
	$(LINK) $(LIBS) $(LDLIBS)

$(UNIT_TESTS): %: %.o $(UNIT_SUPPORT) $(BUILD)/libpercore.a
	$(LINK) -lcmocka $(LIBS) $(LDLIBS)

$(FUZZERS): %: %.o $(FUZZ_SUPPORT) $(BUILD)/libpercore.a
	$(LINK) -fsanitize=fuzzer $(LIBS) -lzstd $(LDLIBS)

# A sanitizer would add to their known counts.
$(TEST_PROGRAMS) $(BENCH_PROGRAMS): override CFLAGS := $(filter-out -fsanitize%,$(CFLAGS))
$(TEST_PROGRAMS) $(BENCH_PROGRAMS): %: %.o $(BUILD)/libpercore-marker.a
	$(LINK) $(LDLIBS)

$(BUILD)/packages.checked: tools/packages
	@$(PACKAGES) check build
	@mkdir -p $(@D) && touch $@

$(BUILD)/%.o: %.c | $(BUILD)/packages.checked
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/src/metric/findings/digest.o: $(RULE_SOURCES)

# The folders are prerequisites too, so that removing a file is noticed.
$(BUILD)/embedded.o: tools/embed $(EMBEDDED) $(sort $(dir $(EMBEDDED))) | $(BUILD)/packages.checked
	tools/embed $(EMBEDDED) >$(@:.o=.c)
	$(CC) $(ALL_CFLAGS) -c -o $@ $(@:.o=.c)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(STATIC_OBJECTS:.o=.d) $(MARKER_OBJECTS:.o=.d) $(UNIT_TESTS:=.d) $(LONG_RECORDING).d $(FUZZERS:=.d) \
	$(FUZZ_SUPPORT:.o=.d) $(UNIT_SUPPORT:.o=.d)
