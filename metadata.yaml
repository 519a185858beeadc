# No image is published. This is the name that docs/install.md builds it under.
image: localhost/helm-inflator
description: Turns Helm charts into the plain Kubernetes resources that helm install would submit.
tags:
  - mutator
  - generator
sourceURL: https://github.com/helminflator/helm-inflator
examplePackageURLs:
  - https://github.com/helminflator/helm-inflator/tree/main/examples/kpt
license: Apache-2.0
