apiVersion: v2
name: hello
description: A web server that says hello.
version: 1.0.0
appVersion: "1.29"
