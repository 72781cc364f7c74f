# Short names for CMake's commands. Plain `make` installs nothing; the other targets install what they lack.
BUILD ?= build
TOOLKITS ?= $(BUILD)/toolkits
TORCH ?= $(BUILD)/torch
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
# The IR is validated after each pass only in builds for tests, whatever the folder was last used for.
CONFIGURE = cmake -S . -B $(BUILD) --log-level=WARNING -DCUWIDTH_VALIDATE=OFF $(CMAKE_FLAGS)
VALIDATE = -DCUWIDTH_VALIDATE=ON
# Looks for the toolkit again, and leaves the tests as they are: off in a new folder.
RECONFIGURE = $(CONFIGURE) $(if $(wildcard $(BUILD)/cmake_install.cmake),,-DBUILD_TESTING=OFF)
COMPILE = cmake --build $(BUILD) --parallel $(JOBS)
SETUP = BUILD=$(BUILD) TORCH=$(TORCH) tools/setup
MAKEFLAGS += --no-print-directory

.PHONY: all demo test test-toolkits sanitize fuzz bench bench-gpu lint install deb wheel clean

all:
	@test -f $(BUILD)/cmake_install.cmake && grep -q ^CUWIDTH_VALIDATE:BOOL=OFF $(BUILD)/CMakeCache.txt || $(RECONFIGURE)
	@$(COMPILE) --target cuwidth libcuwidth manual

demo:
	@$(SETUP) build
	@$(RECONFIGURE)
	@$(MAKE) all
	$(BUILD)/cuwidth check --fail-on never examples/demo.cu

test:
	@$(SETUP) test
	@$(SETUP) python
	@$(CONFIGURE) -DBUILD_TESTING=ON $(VALIDATE) -DCUWIDTH_PYTHON="$(abspath $(TORCH))/bin/python"
	@$(COMPILE)
	cd $(BUILD) && ctest --parallel $(JOBS) --output-on-failure --no-tests=error $(CTEST_FLAGS)

test-toolkits:
	@TOOLKITS="$(TOOLKITS)" $(SETUP) toolkits
	@$(RECONFIGURE) $(VALIDATE)
	@$(COMPILE) --target cuwidth libcuwidth
	CUWIDTH="$(abspath $(BUILD))/cuwidth" PYTHONDONTWRITEBYTECODE=1 $(BUILD)/venv/bin/python tests/toolkits/run.py \
		"$(TOOLKITS)" --jobs $(JOBS) $(TOOLKITS_FLAGS)

sanitize:
	@$(MAKE) test BUILD=$(BUILD)/sanitize TORCH=$(TORCH) CMAKE_FLAGS="$(CMAKE_FLAGS) -DCUWIDTH_SANITIZE=ON"

fuzz:
	@$(SETUP) fuzz
	@cmake -S . -B $(BUILD)/fuzz --log-level=ERROR -DCMAKE_C_COMPILER=clang -DCUWIDTH_FUZZ=ON -DCUWIDTH_WERROR=OFF \
		-DBUILD_TESTING=OFF $(VALIDATE) $(CMAKE_FLAGS)
	@cmake --build $(BUILD)/fuzz --parallel $(JOBS) --target fuzzers
	PATH="$$PATH:$(abspath $(BUILD))/cuda/bin" python3 tests/fuzz/run.py $(BUILD)/fuzz/tests/fuzz $(FUZZ_FLAGS)

bench:
	@$(SETUP) bench
	@$(SETUP) python
	@$(CONFIGURE) -DBUILD_TESTING=ON
	@$(COMPILE) --target cuwidth case_ptx count_instructions
	python3 bench/bench.py --build $(BUILD) $(if $(PTX),--ptx "$(PTX)") $(BENCH_FLAGS)

bench-gpu:
	@$(SETUP) test
	@$(MAKE) all
	python3 bench/gpu_bench.py --build $(BUILD)

lint:
	@$(SETUP) lint
	@$(CONFIGURE) -DBUILD_TESTING=ON $(VALIDATE)
	@BUILD=$(BUILD) tools/lint

install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)" --strip

deb:
	@$(SETUP) deb
	@$(RECONFIGURE)
	@$(MAKE) all
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)/dist

wheel:
	@$(SETUP) wheel
	@BUILD=$(BUILD) tools/wheel $(WHEEL_FLAGS)

clean:
	rm -rf $(BUILD)
