# From the top of the repository: docker build -t fused-lasso -f docker/Dockerfile .

FROM debian:bookworm-slim AS build
WORKDIR /src
RUN apt-get update -qq && apt-get install -qq --no-install-recommends make
# The packages first, so that a change to the code does not install them again.
COPY Makefile .
COPY server/packaging/packages.sh server/packaging/
RUN make install-packages
COPY . .
RUN make -s -j"$(nproc)" install PREFIX=/usr DESTDIR=/image && sh docker/gather.sh /image

FROM scratch
COPY --from=build /image /
ENV FUSED_LASSO_HOST=0.0.0.0
USER 65532:65532
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s CMD ["/usr/bin/fused-lasso", "--check-health"]
ENTRYPOINT ["/usr/bin/fused-lasso"]
