apiVersion: v2
name: network
version: 1.0.0
appVersion: 1.0.0
