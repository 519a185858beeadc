apiVersion: v2
name: cert-manager
description: A stand-in for cert-manager. Its API group is not the real one, so it cannot replace the real CRDs.
version: 1.0.0
