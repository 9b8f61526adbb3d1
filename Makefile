# `make` builds into target/release/. `make help` lists the other targets.

CARGO ?= cargo
PROFILE ?= release
OUT := target/$(if $(filter dev,$(PROFILE)),debug,$(PROFILE))

BUILD_PACKAGES := gcc g++ libc6-dev clang-19 lld-19 llvm-19-dev libsleef3 llvm-spirv-15 \
	ocl-icd-opencl-dev opencl-headers
TEST_PACKAGES := binutils clinfo gdb pkg-config python3-pyopencl valgrind

CFLAGS ?= -O1 -g
C_FLAGS = -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -Iinclude $(CFLAGS)

.PHONY: all help packages test-packages test suite lint headers clean

all: ## Build the driver, the simulated board and the tools
	$(CARGO) build --profile $(PROFILE) --workspace
	@scripts/lay-out-sdk $(OUT) $(OUT)/fabricl $(OUT)/libfabricl.so

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 14

packages: ## Install the Debian packages that the build needs
	@scripts/install-packages $(BUILD_PACKAGES)

test-packages:
	@scripts/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)

test: test-packages ## Install what is missing, build, and run every test
	@$(MAKE) --no-print-directory all
	$(CARGO) test --workspace --no-fail-fast
	@$(MAKE) --no-print-directory suite BOARDS='$(wildcard test/boards/*.toml)'

lint: ## Check formatting, and run clippy with warnings denied
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --all-targets -- -D warnings

headers: ## Generate include/ from the Rust declarations
	FABRICL_WRITE_HEADERS=1 $(CARGO) test -p fabricl-ext --test headers

clean: ## Remove everything that was built
	rm -rf target

# The C suite

SUITE_OBJECTS := $(patsubst %.c,$(OUT)/c/%.o,$(wildcard test/*.c test/suite/*.c))

$(OUT)/c/%.o: %.c
	@mkdir -p $(@D)
	@$(CC) $(C_FLAGS) -Itest -DSOURCE_DIR='"$(CURDIR)"' -DBUILD_DIR='"$(CURDIR)/$(OUT)"' -MMD -MP -c $< -o $@

$(OUT)/c/suite: $(SUITE_OBJECTS)
	@$(CC) $^ -o $@ -pthread -lOpenCL -ldl -lm

suite: all $(OUT)/c/suite ## Run the C suite. T=WORD selects tests, BOARDS=FILES adds boards, V=1 shows output
	$(OUT)/c/suite $(if $(V),-v) $(addprefix -b ,$(BOARDS)) $(T)

-include $(SUITE_OBJECTS:.o=.d)
