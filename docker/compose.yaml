# Three replicas behind nginx, at http://127.0.0.1:8080:
#
#     docker compose -f docker/compose.yaml up --build

name: fused-lasso

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  # Accepted requests finish first: up to 30 s in the queue and 60 s of computing.
  stop_grace_period: 2m

services:
  replica:
    <<: *confined
    image: fused-lasso
    pull_policy: build
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      # The names by which clients call the balancer. Numeric addresses always pass.
      FUSED_LASSO_ALLOWED_HOSTS: localhost
    deploy:
      replicas: 3
      resources:
        # Each replica sizes its threads and its memory budget from these.
        limits:
          cpus: "2"
          memory: 4G

  balancer:
    <<: *confined
    build: nginx
    ports: ["127.0.0.1:8080:8080"]
    deploy:
      resources:
        limits:
          memory: 4G
    depends_on:
      replica:
        condition: service_healthy
        restart: true
