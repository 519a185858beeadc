resources:
  - ../base
components:
  - values
  - ../components/monitoring
  - ../inflate
images:
  - name: example.com/shop
    newName: registry.example.com/shop
