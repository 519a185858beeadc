resources:
  - ../base
components:
  - values
  - ../inflate
