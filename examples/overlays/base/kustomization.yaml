# The config is a resource here, so that the layers above can patch it.
resources:
  - shop.yaml
