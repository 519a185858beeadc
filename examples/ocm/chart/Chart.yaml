apiVersion: v2
name: tracing-operator
version: 1.0.0
appVersion: 1.0.0
