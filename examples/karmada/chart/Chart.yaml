apiVersion: v2
name: shop
version: 1.0.0
appVersion: 6.9.0
