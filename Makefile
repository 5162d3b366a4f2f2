# Shortcuts over CMake's presets. Each installs the packages that it lacks.
PRESET ?= release
JOBS ?= $(shell nproc)
BUILD := build/$(PRESET)
ADVGPU := $(BUILD)/bin/advgpu
DEMO := build/demo

.PHONY: command demo package test test-package sanitize lint bench gpu-bundle everything

command:
	cmake/install-dependencies.sh
	test -f $(BUILD)/build.ninja || cmake --preset $(PRESET) -DADVGPU_TESTS=OFF -DADVGPU_BENCHMARKS=OFF $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS) --target advgpu_cli

demo: command
	$(ADVGPU) generate planted -o $(DEMO) --nodes 2000 --communities 8 --mixing 0.3
	$(ADVGPU) train $(DEMO)/edges.tsv -o $(DEMO)/vectors.txt
	$(ADVGPU) neighbors $(DEMO)/vectors.txt --node 0 --node 1 --node 2 -k 5
	$(ADVGPU) eval classify $(DEMO)/vectors.txt $(DEMO)/labels.tsv

package: command
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)

test-package: package
	JOBS=$(JOBS) tests/consumer/run.sh $(BUILD) $(CMAKE_FLAGS)

everything:
	cmake/install-dependencies.sh test
	cmake --preset $(PRESET) -DADVGPU_TESTS=ON -DADVGPU_BENCHMARKS=$(if $(filter sanitizers,$(PRESET)),OFF,ON) $(CMAKE_FLAGS)
	cmake --build $(BUILD) -j $(JOBS)

test: everything
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure

sanitize:
	$(MAKE) test PRESET=sanitizers

lint:
	cmake/install-dependencies.sh test python lint
	JOBS=$(JOBS) cmake/lint.sh

bench: everything
	$(BUILD)/bin/advgpu_bench --benchmark_counters_tabular=true --benchmark_out=$(BUILD)/benchmarks.json

gpu-bundle: everything
	bench/bundle/make-bundle.sh $(BUILD) build/gpu-bundle
