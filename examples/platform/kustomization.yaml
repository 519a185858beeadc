generators:
- inflator.yaml
