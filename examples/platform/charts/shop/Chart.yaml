apiVersion: v2
name: shop
description: An application with a database migration, and a certificate where the cluster can issue one.
version: 1.0.0
