apiVersion: v2
name: worker
version: 2.0.0
appVersion: "2.0"
