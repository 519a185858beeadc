apiVersion: v2
name: probe
version: 1.2.0
description: Shows the values, release and capabilities that it is rendered with.
