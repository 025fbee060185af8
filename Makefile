# The everyday commands. CMake does the work.
#
#   make           the libraries in build/, and the programs in build/bin
#   make run       finds the identical files under DIR
#   make test      builds and runs the tests; CTEST_ARGS='-R quota' picks some
#   make test-windows, make test-arm   the tests of the core and libnoh-io, under Wine and qemu
#   make soak      random programs for 30 minutes; SOAK_ARGS='--minutes 4 --messages 0'
#   make cluster   spreads a job over three processes and a NATS server, and kills one of them
#   make bench     runs the six below; BENCH_ARGS='--runs 3' goes to all but the last
#     bench-actors     actors and loops beside other runtimes; BENCH_ARGS='--workloads ring sum'
#     bench-scale      those on more workers, at ten times the size, and on the shared library
#     bench-servers    kv beside Redis, and echo beside Go and Tokio; BENCH_ARGS='--only echo'
#     bench-latency    the time of one ask, idle and in a flood, beside Go and Tokio
#     bench-remote     remote actors beside NATS's bare client
#     bench-dispatch   the cost of an alt as its waiting calls grow
#   make install   into PREFIX, under DESTDIR if that is set
#   make package   a .deb and a source archive, in build/
#   make format    lays out the C and C++ sources
#   make clean     empties the build folder, but for the peers, which are slow to build
#
# Another configuration takes a folder of its own:
#
#   make test BUILD=build/tsan CMAKE_ARGS=-DNOH_SANITIZE=thread

BUILD = build
PEERS = build/peers
DIR = /usr/include
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
# Many tests mostly sleep.
TEST_JOBS = $$((2 * $(JOBS)))

MAKEFLAGS += --no-print-directory
CONFIGURE = cmake -S . -B "$(BUILD)" --log-level=WARNING $(CMAKE_ARGS)
# With no flags from this make, the inner one takes its job count from JOBS alone.
COMPILE = MAKEFLAGS=--no-print-directory cmake --build "$(BUILD)" --parallel $(JOBS)
# Some shells leave the ~ of PREFIX=~/opt as it is.
with_home = $(patsubst ~/%,$(HOME)/%,$1)
prepare_bench = @scripts/install-packages build bench && $(CONFIGURE) && $(COMPILE) --target $1

.PHONY: all run cluster test test-windows test-arm soak bench bench-actors bench-scale bench-servers bench-latency \
  bench-remote bench-dispatch install package format clean
.NOTPARALLEL:

all:
	@$(CONFIGURE)
	@$(COMPILE) --target noh_products

run:
	@scripts/install-packages build
	@$(CONFIGURE)
	@$(COMPILE) --target dupes
	"$(BUILD)/bin/dupes" --stats "$(call with_home,$(DIR))"

cluster:
	@scripts/install-packages build cluster
	@$(CONFIGURE)
	@$(COMPILE) --target cluster
	python3 bench/cluster.py "$(BUILD)/bin/cluster"

test:
	@scripts/install-packages build package test
	@scripts/install-node-packages
	@$(CONFIGURE) -DNOH_TESTS=ON
	@$(COMPILE)
	cd "$(BUILD)" && ctest --output-on-failure --no-tests=error --parallel $(TEST_JOBS) $(CTEST_ARGS)

test-windows test-arm: test-%:
	@scripts/install-packages build cross $*
	JOBS=$(JOBS) scripts/test-cross $* "$(BUILD)/$*" $(SCOPE)

soak:
	@scripts/install-packages build package test
	scripts/soak "$(BUILD)/soak" --jobs $(JOBS) $(SOAK_ARGS)

bench: bench-actors bench-scale bench-servers bench-latency bench-remote bench-dispatch

bench-actors:
	$(call prepare_bench,noh-bench)
	python3 bench/peers/run.py setup --build "$(PEERS)" --if-stale --only bin
	python3 bench/peers/run.py compare --build "$(PEERS)" --ours "$(BUILD)/bin/noh-bench" \
	  --json "$(BUILD)/samples.json" $(BENCH_ARGS)

bench-scale:
	$(call prepare_bench,noh-bench noh-bench-shared)
	python3 bench/scale.py "$(BUILD)/bin" $(BENCH_ARGS)

bench-servers:
	$(call prepare_bench,kv bench-echo bench-load)
	python3 bench/peers/run.py setup --build "$(PEERS)" --if-stale --only servers
	python3 bench/servers.py --bin "$(BUILD)/bin" --peers "$(PEERS)" $(BENCH_ARGS)

bench-latency:
	$(call prepare_bench,bench-latency)
	python3 bench/peers/run.py setup --build "$(PEERS)" --if-stale --only latency
	python3 bench/latency.py --bin "$(BUILD)/bin" --peers "$(PEERS)" $(BENCH_ARGS)

bench-remote:
	$(call prepare_bench,bench-remote bench-flood)
	python3 bench/remote.py "$(BUILD)/bin" $(BENCH_ARGS)

bench-dispatch:
	$(call prepare_bench,bench-dispatch)
	python3 bench/dispatch.py "$(BUILD)/bin/bench-dispatch"

install:
	@$(CONFIGURE)
	@$(COMPILE) --target noh_libraries noh_tools
	DESTDIR="$(DESTDIR)" cmake --install "$(BUILD)" --prefix "$(call with_home,$(PREFIX))"

package:
	@scripts/install-packages build package
	@$(CONFIGURE)
	@$(COMPILE) --target noh_libraries noh_tools
	cpack --config "$(BUILD)/CPackConfig.cmake"
	cpack --config "$(BUILD)/CPackSourceConfig.cmake"

format:
	scripts/list-sources c cpp | xargs -0 clang-format -i

clean:
	@scripts/clean "$(BUILD)"
