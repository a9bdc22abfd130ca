# The module path is not published, so Go must ask no proxy about it.
export GOPRIVATE := github.com/agenc-go
export GOWORK := $(CURDIR)/go.work
export PATH := $(CURDIR)/.local/bin:$(PATH)
# The linter's cache holds paths, so one that another checkout has filled reports what is not here.
export GOLANGCI_LINT_CACHE ?= $(CURDIR)/.local/lint
# The Solana program's IDL and its makers' vectors. The tests that need them are skipped without.
export AGENC_PROTOCOL_DATA ?= $(realpath ../shared/protocol)

MODULES = $(shell GOWORK="$(GOWORK)" go list -m -f '{{.Path}}' | sed 's|.*/||')

# The comparisons with peers are modules outside the workspace, so that no user downloads the peers.
BENCHES = memory/bench runtime/bench $(wildcard runtime/bench/peers/*)
# So is the test against langchaingo.
INTEROP = runtime/internal/acceptance/langchaingotest
# Compiling the libraries of these takes minutes. So lint gives them the linters that need no
# types, and checks their types against declarations; lint-rivals gives them all.
RIVALS = $(addprefix runtime/bench/peers/,eino fantasy genkit langchaingo)

# each runs a command in every module on its own: the workspace would let a
# sibling's import through, and hide a stale go.sum.
each = @for module in $(or $(2),$(MODULES)); do echo "$$module: $(1)"; (cd $$module && GOWORK=off $(1)) || exit; done

.PHONY: help run test dist api build rings lint lint-rivals tidy test-live test-matrix test-speech test-clients desktop-image test-desktop fuzz chaos soak bench bench-build

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-14s %s\n", $$1, $$2 }' Makefile

# The question travels in the environment, where neither make nor a shell reads it.
unexport PROMPT
ifeq ($(origin PROMPT),command line)
export AGENC_PROMPT := $(value PROMPT)
endif

run: ## Have a real model answer a question about this checkout (PROMPT='...' asks your own)
	@echo "Building. The first time, this takes several minutes." >&2
	@go run ./runtime/internal/firstrun

test: ## Run the tests, with no key and no model (TESTFLAGS=-race adds the race detector)
	go test -count=1 -timeout 20m $(TESTFLAGS) work
	$(call each,go test -count=1 $(TESTFLAGS) ./...,$(INTEROP))

# The binary is installed from the folder, as users will, with a module cache that is thrown away.
dist: ## Write dist/, a Go module proxy of VERSION=vX.Y.Z, and dist/agenc
	GOWORK=off go run .ci/dist.go dist "$$VERSION"
	cd runtime && GOWORK=off go mod download
	cache=$$(mktemp -d) && trap 'rm -rf "$$cache"' EXIT && \
	GOPROXY="file://$(CURDIR)/dist,file://$$(go env GOMODCACHE)/cache/download,$$(go env GOPROXY)" GONOPROXY=none GOSUMDB=off GOMODCACHE="$$cache" GOBIN="$(CURDIR)/dist" \
	go install -modcacherw -trimpath -ldflags='-s -w' "github.com/agenc-go/agenc/runtime/cmd/agenc@$$VERSION"

api: ## Add what is new to the records in api/, and write the config's reference
	go test -count=1 ./runtime/internal/acceptance/packagetest -run Record -update

build: rings ## Check the rings, and compile each module on its own
	$(call each,go build ./...)

rings: ## Check what each module imports, and the line budgets
	GOWORK=off go run .ci/rings.go

lint: ## Run golangci-lint, which is installed in .local if need be, and go vet
	@bash .ci/install golangci-lint
	.local/bin/golangci-lint run --allow-parallel-runners $(MODULES:%=./%/...)
	.local/bin/golangci-lint run --allow-parallel-runners .ci/rings.go
	.local/bin/golangci-lint run --allow-parallel-runners .ci/typecheck.go
	.local/bin/golangci-lint run --allow-parallel-runners .ci/dist.go
	go vet -tags live work
	$(call each,golangci-lint run --allow-parallel-runners,$(filter-out $(RIVALS),$(BENCHES)) $(INTEROP))
	$(call each,golangci-lint run --allow-parallel-runners --fast-only,$(RIVALS))
	$(call each,go run "$(CURDIR)/.ci/typecheck.go" linux/amd64,$(RIVALS))

lint-rivals: ## Run every linter on the peers' entries of the comparison
	$(call each,golangci-lint run --allow-parallel-runners,$(RIVALS))

tidy: ## Tidy each module's go.mod and go.sum (TIDYFLAGS=-diff only checks)
	$(call each,go mod tidy $(TIDYFLAGS),$(MODULES) $(BENCHES) $(INTEROP))

test-live: ## Test against a real local model, which is downloaded once (3.4 GB), and then the next two
	go test -count=1 -timeout 2h -tags live -v $(TESTFLAGS) ./runtime/internal/acceptance/livetest
	@$(MAKE) --no-print-directory test-matrix test-speech

test-matrix: ## Test the Matrix channel against Synapse, which is installed in .local
	@bash .ci/install synapse
	go test -count=1 -tags live -v -run OnSynapse $(TESTFLAGS) ./runtime/internal/acceptance/clitest

test-speech: ## Test voice notes against real Whisper and Piper models, which are installed in .local
	@bash .ci/install speech
	go test -count=1 -timeout 1h -tags live -v -run OnRealWhisper $(TESTFLAGS) ./runtime/internal/acceptance/voicetest

test-clients: ## Test the gateway with OpenAI's Python client and Schemathesis, which are installed in .local
	python3 -m venv .local/python
	.local/python/bin/pip install --quiet openai==3.51.0 schemathesis==4.32.5
	go test -count=1 -tags live -run Outside -v ./runtime/internal/acceptance/gatewaytest

desktop-image: ## Build agenc/desktop:latest with docker (DOCKERFLAGS are passed on)
	CGO_ENABLED=0 GOOS=linux GOFLAGS= go build -trimpath -o desktop/image/agenc-guest ./desktop/cmd/agenc-guest
	docker build --tag agenc/desktop:latest $(DOCKERFLAGS) desktop/image

test-desktop: desktop-image ## Test that image, with its live view and browser. It needs root
	@bash .ci/install docker chromium
	docker save --output .local/desktop.tar agenc/desktop:latest
	AGENC_DESKTOP_IMAGE=$(CURDIR)/.local/desktop.tar go test -count=1 -v -run TheImage ./runtime/internal/acceptance/desktoptest

FUZZTIME ?= 2m
fuzz: ## Fuzz each parser for FUZZTIME=2m. What fails is kept in its package's testdata, as a test
	@grep -rEo --include='*_test.go' '^func Fuzz\w+' $(MODULES) | while IFS=': ' read -r file _ name; do \
		go test "./$${file%/*}" -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) || exit; done

chaos: ## Kill a working agent 1,000 times, and check that nothing is lost or repeated
	go test -count=1 -timeout 3h ./runtime/internal/acceptance/chaostest -kills 1000 -v
	go test -count=1 -timeout 1h ./runtime/internal/acceptance/fleettest -run Fleet -runs 1000 -v

soak: ## Load a daemon with every module on for 30 minutes, through kills, and check that it does not grow
	go test -count=1 -timeout 1h ./runtime/internal/acceptance/releasetest -run Soak -soak 30m -life 20s -v

BIN ?= .local/bench
bin = $(abspath $(BIN))
PEERS = $(notdir $(wildcard runtime/bench/peers/*))
build-peer = GOWORK=off go build -C runtime/bench/peers/$(1) -trimpath -o "$(bin)/$(1)" . && \
	{ [ ! -d runtime/bench/peers/$(1)/hello ] || GOWORK=off go build -C runtime/bench/peers/$(1) -trimpath -ldflags='-s -w' -o "$(bin)/$(1).hello" ./hello; }

bench-build: ## Build our entry of the comparison, as agenc and agenc.hello in BIN=DIR
	$(call build-peer,agenc)

bench: ## Compare with the Go peers, on an idle Linux machine (BENCHFLAGS=-strict validates the requests)
	@for peer in $(PEERS); do echo "Building $$peer."; $(call build-peer,$$peer) || exit; done
	GOWORK=off go build -C runtime/bench -trimpath -o "$(bin)/" ./modelserver ./compare ./report
	ulimit -n 8192 && "$(bin)/compare" -bin "$(bin)" -raw "$(bin)/samples.jsonl" $(BENCHFLAGS)
	"$(bin)/report" -chart "$(bin)/chart.svg" "$(bin)/samples.jsonl"
