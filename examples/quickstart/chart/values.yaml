replicaCount: 1
image: docker.io/nginxinc/nginx-unprivileged
greeting: Hello
