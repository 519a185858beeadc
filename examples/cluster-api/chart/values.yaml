installation:
  calicoNetwork:
    ipPools: []
