apiVersion: v2
name: worker
version: 1.4.0
appVersion: "1.4"
