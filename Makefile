# docs/development.md describes the targets.

KUSTOMIZE_VERSION     := v5.8.2
GOLANGCI_LINT_VERSION := 2.12.2
KUBECONFORM_VERSION   := v0.7.0
GOVULNCHECK_VERSION   := v1.11.0
GORELEASER_VERSION    := 2.11.2
SYFT_VERSION          := 1.44.0
APIDIFF_VERSION       := v0.0.0-20260410095643-746e56fc9e2f

# The commit whose public packages every later one must stay compatible with.
RELEASED := a6a03fa

PACKAGES  ?= ./...
TESTFLAGS ?=
BENCHFLAGS ?=
FUZZTIME  ?= 30s
CHARTS    ?= examples
SHARED    ?= ../shared
SYSTEMS   ?= argocd kpt kapp flux ocm karmada clusterapi
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
IMAGE     ?= $(shell sed -n 's/^image: //p' metadata.yaml)
RELEASEFLAGS ?=
IMAGEFLAGS ?=

TOOLS  := .tools
BINARY := bin/helm-inflator$(shell go env GOEXE)

# Every build has the same flags, so that all of them share one compile of the dependencies.
export CGO_ENABLED := 0
export GOFLAGS     := $(shell go env GOFLAGS) -trimpath
export PATH        := $(CURDIR)/$(TOOLS)/bin:$(PATH)
export SHARED

.PHONY: build install dist release release-image test race e2e controllers conformance bench apidiff lint vet vuln fuzz generate test-tools e2e-tools clean

build:
	go build -o $(BINARY) .

install:
	go install .

dist: SNAPSHOT := --snapshot

# GoReleaser has no flag that selects several platforms, so it gets a config with other targets.
dist release: $(TOOLS)/goreleaser-$(GORELEASER_VERSION).done $(TOOLS)/syft-$(SYFT_VERSION).done
	sed "s/ targets: .*/ targets: [$$(echo $(PLATFORMS) | tr '/ ' '_,')]/" .goreleaser.yaml | \
	  goreleaser release --config - --clean --parallelism 1 --timeout 2h $(SNAPSHOT) $(RELEASEFLAGS)

release-image:
	scripts/release-image dist $(IMAGE) $(IMAGEFLAGS)

# `make vet` does the vetting, with all of its checks.
test: test-tools
	go test -vet=off $(TESTFLAGS) $(PACKAGES)

race: test-tools
	CGO_ENABLED=1 go test -vet=off -race $(TESTFLAGS) $(PACKAGES)

e2e: e2e-tools
	go test -vet=off -tags e2e -count=1 -timeout=30m $(TESTFLAGS) ./e2e
	go test -vet=off -tags e2e -count=1 -run ^TestPeer $(TESTFLAGS) ./internal/cli
	SHARED="$(realpath $(SHARED))" go test -vet=off -tags e2e -count=1 -run RealCharts $(TESTFLAGS) ./internal/lib/yamlio

controllers: e2e-tools
	scripts/install-controllers $(TOOLS) $(SYSTEMS)
	go test -vet=off -tags e2e -count=1 -timeout=40m -run "(?i)^Test($$(echo $(SYSTEMS) | tr ' ' '|'))" $(TESTFLAGS) ./e2e/controllers

conformance: build test-tools
	scripts/conformance "$(SHARED)" $(BINARY)

bench: build e2e-tools $(TOOLS)/kubeconform-$(KUBECONFORM_VERSION).done
	go run ./hack/bench -binary $(BINARY) -charts "$(CHARTS)" $(BENCHFLAGS)

apidiff: $(TOOLS)/apidiff-$(APIDIFF_VERSION).done
	scripts/apidiff $(RELEASED)

# With -trimpath, a shared cache would replay findings with another checkout's paths.
lint: $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION).done
	GOLANGCI_LINT_CACHE="$(CURDIR)/$(TOOLS)/lint-cache" $(TOOLS)/bin/golangci-lint run $(PACKAGES)

vet:
	go vet -tags e2e $(PACKAGES)

vuln:
	go run golang.org/x/vuln/cmd/govulncheck@$(GOVULNCHECK_VERSION) $(PACKAGES)

fuzz:
	scripts/fuzz $(FUZZTIME) $(PACKAGES)

generate:
	go generate $(PACKAGES)

clean:
	rm -rf bin dist $(TOOLS)

test-tools: $(TOOLS)/helm.done $(TOOLS)/kustomize-$(KUSTOMIZE_VERSION).done

e2e-tools: test-tools $(TOOLS)/e2e.done

$(TOOLS)/helm.done: tools/go.mod scripts/install-helm
	scripts/install-helm $(TOOLS)
	touch $@

$(TOOLS)/kustomize-%.done:
	GOBIN="$(CURDIR)/$(TOOLS)/bin" go install -ldflags='-s -w' sigs.k8s.io/kustomize/kustomize/v5@$*
	touch $@

$(TOOLS)/apidiff-%.done:
	GOBIN="$(CURDIR)/$(TOOLS)/bin" go install golang.org/x/exp/cmd/apidiff@$*
	touch $@

$(TOOLS)/kubeconform-%.done:
	GOBIN="$(CURDIR)/$(TOOLS)/bin" go install github.com/yannh/kubeconform/cmd/kubeconform@$*
	touch $@

$(TOOLS)/golangci-lint-%.done:
	scripts/install-conda $(TOOLS) golangci-lint=$* golangci-lint
	touch $@

$(TOOLS)/goreleaser-%.done:
	scripts/install-conda $(TOOLS) goreleaser=$* goreleaser
	touch $@

$(TOOLS)/syft-%.done:
	scripts/install-conda $(TOOLS) syft=$* syft
	touch $@

$(TOOLS)/e2e.done: scripts/install-e2e-tools
	scripts/install-e2e-tools $(TOOLS)
	touch $@
