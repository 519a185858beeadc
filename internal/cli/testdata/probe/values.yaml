color: grey
size: 1
nested:
  a: default
  b: default
list: [default]
