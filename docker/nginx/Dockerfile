# The balancer: Debian's nginx, which is the build that the tests run.

FROM debian:bookworm-slim
RUN apt-get update -qq && \
    apt-get install -qq --no-install-recommends nginx && \
    rm -rf /var/lib/apt/lists/*
COPY *.conf /balancer/
# For large bodies and replies in passing: on disk, as they may outgrow memory.
RUN install -d -o www-data /balancer/spool
VOLUME /balancer/spool
USER www-data
EXPOSE 8080
# On this signal, nginx finishes its requests first.
STOPSIGNAL SIGQUIT
ENTRYPOINT ["nginx", "-p", "/balancer", "-c", "nginx.conf"]
