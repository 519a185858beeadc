# Copy to .github/workflows/. It fails a change whose tree is out of date.
name: rendered
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false
      # Pin the commit that wrote the tree, in the place of main.
      - run: go install github.com/helminflator/helm-inflator@main
      - run: helm-inflator build source -o rendered --check
