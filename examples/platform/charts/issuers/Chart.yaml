apiVersion: v2
name: issuers
description: The issuers of the platform.
version: 1.0.0
