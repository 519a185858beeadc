# Copy to .pre-commit-config.yaml. `pre-commit autoupdate --bleeding-edge` pins rev to a commit.
repos:
  - repo: https://github.com/helminflator/helm-inflator
    rev: main
    hooks:
      - id: helm-inflator-build
        args: [source, -o, rendered]
