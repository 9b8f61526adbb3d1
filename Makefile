# `make` builds into target/release/. `make help` lists the other targets.

CARGO ?= cargo
PROFILE ?= release
# scripts/arm sets ARM.
OUT := target/$(if $(ARM),arm/$(CARGO_BUILD_TARGET)/)$(if $(filter dev,$(PROFILE)),debug,$(PROFILE))

CRATES := --workspace --exclude fabricl-generator --exclude fabricl-guest
TOPICS := *
# A 32-bit host has neither the simulated board nor its compiler.
ifneq ($(filter arm-%,$(shell $(CC) -dumpmachine 2>/dev/null)),)
CRATES := $(addprefix -p fabricl-,cli ext format hal icd linux mmd-kit os runtime settings)
TOPICS := discovery linux old_boards registers
endif

BUILD_PACKAGES := gcc g++ libc6-dev clang-19 libclang-19-dev llvm-19-dev libmpfr6 libsleef3 llvm-spirv-15 \
	ocl-icd-opencl-dev opencl-headers
TEST_PACKAGES := binutils clinfo cmake gdb pkg-config python3-venv valgrind verilator zlib1g-dev

CFLAGS ?= -O1 -g
C_FLAGS = -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -Iinclude $(CFLAGS)

# These reach the scripts through the environment, so that any path stays one word.
export PREFIX ?= /usr/local
export DESTDIR ?=
export ICD_DIR ?= /etc/OpenCL/vendors

.PHONY: all help packages test-packages demo test lock-order lint generate headers clean install uninstall deb suite networks debug random-kernels guest browser arm arm-test piglit sycl bench peers fuzz

all: ## Build the driver, the simulated board and the tools
	$(CARGO) build --profile $(PROFILE) $(CRATES)
	@scripts/lay-out-sdk $(OUT) $(OUT)/fabricl $(OUT)/libfabricl.so

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 14

packages: ## Install the Debian packages that the build needs
	@scripts/install-packages $(BUILD_PACKAGES)

test-packages:
	@scripts/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)

demo: packages ## Install what is missing, build, and run examples/c/demo.c through the ICD loader
	@$(MAKE) --no-print-directory all $(OUT)/c/demo
	@OCL_ICD_VENDORS="$$PWD/$(OUT)/libfabricl.so" FABRICL_SIM_BOARDS=1 $(OUT)/c/demo

$(OUT)/c/demo: examples/c/demo.c $(wildcard include/CL/*.h)
	@mkdir -p $(@D)
	$(CC) $(C_FLAGS) $< -o $@ -lOpenCL

# Stock PyOpenCL for the tests, and the linters of the Python example.
target/venv/ready: | test-packages
	python3 -m venv target/venv
	target/venv/bin/pip install --quiet --disable-pip-version-check mypy pyopencl ruff
	@touch $@

test: test-packages target/venv/ready ## Install what is missing, build, and run every test
	@$(MAKE) --no-print-directory all debug
	$(CARGO) test --workspace --no-fail-fast
	@$(MAKE) --no-print-directory suite BOARDS='$(wildcard test/boards/*.toml)'
	@$(MAKE) --no-print-directory random-kernels SEEDS=100
	@$(if $(filter dev,$(PROFILE)),,$(MAKE) --no-print-directory lock-order)

# With the tests, so that `cargo test` and this choose the same features and share one build.
debug:
	$(CARGO) build --workspace --all-targets

# Only a debug build checks the order of locks. These topics take every lock, and compile little.
LOCK_TOPICS := boards/ buffers/ diagnostics/ discovery/ events/ exit/ globals/ graph/ lifetime/ pipes/ placement/ \
	printf/ programs/ reprogramming/ sim_channels/ sim_survival/ sim_waiting/ svm/ usm/

lock-order: $(OUT)/c/suite debug ## Run a part of the C suite on a debug build, which checks the order of locks
	OCL_ICD_VENDORS="$$PWD/target/debug/libfabricl.so" $< -b test/boards/opae.toml $(LOCK_TOPICS)

lint: target/venv/ready ## Check formatting, and run the linters with warnings denied
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --all-targets -- -D warnings
	$(CARGO) fmt --manifest-path fuzz/Cargo.toml --check
	$(CARGO) clippy --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings
	verilator --lint-only -Wall -Wno-MULTITOP mmd/rtl/primitives/*.sv
	verilator --lint-only -Wall -Wno-MULTITOP examples/rtl/library/*.sv test/rtl/library/*.sv
	verilator --lint-only -Wall -Wno-PINMISSING -Wno-UNUSEDSIGNAL -y mmd/rtl/primitives -y test/rtl/project/ip test/rtl/project/*.sv
	verilator --lint-only -Wall -Wno-MULTITOP -y mmd/rtl/primitives -Itest/rtl/kernel examples/rtl/kernel/*.sv test/rtl/kernel/*.sv
	target/venv/bin/ruff format --no-cache --check examples test/browser
	target/venv/bin/ruff check --no-cache examples test/browser
	target/venv/bin/mypy --cache-dir target/mypy --strict examples/python

generate: headers ## Generate the table of docs/settings.md, and the headers
	FABRICL_GENERATE=1 $(CARGO) test -p fabricl-settings --test manual

headers: ## Generate include/ from the Rust declarations
	FABRICL_GENERATE=1 $(CARGO) test -p fabricl-ext --test headers

clean: ## Remove everything that was built
	rm -rf target

# Installing

# sudo usually takes cargo off the path, and then what `make` built is installed.
install: $(if $(shell command -v $(CARGO)),all) ## Install under PREFIX (/usr/local) and register the driver. DESTDIR stages it
	@scripts/install add $(OUT)

uninstall: ## Remove what `make install` put under PREFIX
	@scripts/install remove

deb: all ## Build the runtime and simulator packages into target/deb/
	@scripts/make-debs $(OUT) target/deb

# The C suite

SUITE_OBJECTS := $(patsubst %.c,$(OUT)/c/%.o,$(wildcard test/*.c $(TOPICS:%=test/suite/%.c)))

$(OUT)/c/%.o: %.c
	@mkdir -p $(@D)
	@$(CC) $(C_FLAGS) -Itest -DSOURCE_DIR='"$(CURDIR)"' -DBUILD_DIR='"$(CURDIR)/$(OUT)"' -MMD -MP -c $< -o $@

$(OUT)/c/suite: $(SUITE_OBJECTS)
	@$(CC) $^ -o $@ -pthread -lOpenCL -ldl -lm

suite: all $(OUT)/c/suite ## Run the C suite. T=WORD selects tests, BOARDS=FILES adds boards, V=1 shows output
	$(OUT)/c/suite $(if $(V),-v) $(addprefix -b ,$(BOARDS)) $(T)

-include $(SUITE_OBJECTS:.o=.d)

# Random kernels

SEEDS ?= 2000
GENERATOR = OCL_ICD_VENDORS="$$PWD/$(OUT)/libfabricl.so" FABRICL_SIM_BOARDS=1 target/debug/generator

random-kernels: all debug ## Test the compiler with SEEDS random kernels. FLAGS are those of `generator run`
	$(GENERATOR) replay test/kernels/generated/*.cl
	$(GENERATOR) run --count $(SEEDS) --jobs "$$(nproc)" $(FLAGS)

# Benchmarks

PEERS ?= target/peers
RUNS ?= 5
BENCHMARKS ?= overhead channels designs growth kernels checks profile rtl

$(OUT)/c/bench/%: test/bench/%.c test/bench/bench.c test/bench/bench.h
	@mkdir -p $(@D)
	@$(CC) $(C_FLAGS) -O2 -DBENCH_DIR='"$(CURDIR)/test/bench"' $(filter %.c,$^) -o $@ -pthread -lOpenCL -lm

bench: all $(addprefix $(OUT)/c/bench/,overhead channels designs growth kernels rtl) ## Measure beside the peers. BENCHMARKS, T and RUNS narrow it
	@test/bench/run $(OUT) '$(PEERS)' $(RUNS) '$(T)' $(BENCHMARKS)

peers: ## Install PoCL (needs micromamba) and Intel's two runtimes (needs pip) into target/peers/
	python3 -m pip install --quiet --no-deps --ignore-installed --prefix '$(PEERS)/intel' 'tbb==2022.*' tcmlib \
		$(addsuffix ==2025.0.5,intel-opencl-fpga-emu-rt intel-opencl-rt intel-cmplr-lib-rt)
	micromamba create --quiet --yes --prefix '$(abspath $(PEERS))/pocl' -c conda-forge pocl-cpu=7.1 pocl-core
	rm -f '$(PEERS)'/*/lib/libOpenCL.so*

# Longer checks, outside CI

FUZZ_SECONDS ?= 600

fuzz: all ## Fuzz each parser for FUZZ_SECONDS (needs `cargo install cargo-fuzz`). T=TARGET selects one
	scripts/fuzz $(OUT) $(FUZZ_SECONDS) $(T)

NETWORKS ?= 2000

networks: all $(OUT)/c/suite ## Run NETWORKS random channel networks, about half of them with a planted deadlock
	NETWORKS=$(NETWORKS) $(OUT)/c/suite -v -t 86400 random_networks

guest: test-packages all ## Test UIO and VFIO under a real Linux kernel, in qemu
	$(CARGO) build --workspace --bin guest-card --bin guest-edu
	test/guest/run $(OUT) target/debug

target/browser/ready:
	@scripts/install-packages chromium python3-venv
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check playwright pyopencl
	@touch $@

browser: all target/browser/ready ## Test the pages of estimates in Chromium, and leave screenshots in target/browser/shots/
	target/browser/bin/python test/browser/pages.py $(OUT) target/browser/shots

PROCESSORS ?= armv7 aarch64

arm: packages all ## Build for Arm hosts into target/arm/, and test under qemu. PROCESSORS and T narrow it
	@for processor in $(PROCESSORS); do \
		scripts/arm $$processor $(MAKE) --no-print-directory arm-test NATIVE=$(OUT) || exit; \
	done

arm-test: all $(OUT)/c/suite
	@ln -sfnTr $(OUT)/sdk/*/hld/host/linux64 "$$(echo $(NATIVE)/sdk/*/hld/host)"/$(if $(filter armv7,$(ARM)),arm32,arm64)
	$(OUT)/c/suite -t 1200 -x test/arm/$(ARM).skip $(if $(V),-v) $(T)
	$(if $(T),,$(CARGO) test $(CRATES) --no-fail-fast)

sycl: all ## Build and run examples/sycl (needs Intel's SYCL compiler; see docs/sycl.md)
	$(MAKE) -C examples/sycl run

piglit: all ## Install piglit (2 GB) and run its OpenCL profile
	@scripts/install-packages piglit
	test/piglit.sh $(OUT)
