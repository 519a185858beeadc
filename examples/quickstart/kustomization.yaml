generators:
  - inflator.yaml
patches:
  - target: {kind: Deployment, name: hello}
    patch: |
      - op: add
        path: /spec/template/spec/priorityClassName
        value: important
