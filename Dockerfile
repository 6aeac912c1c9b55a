FROM debian:12-slim AS build
WORKDIR /source
COPY . .
RUN ./dev package

FROM debian:12-slim
RUN --mount=from=build,source=/source/build,target=/build \
    apt-get update \
    && apt-get install -y --no-install-recommends /build/kubestow_*.deb \
    && rm -rf /var/lib/apt/lists/*
# A number, so that the kubelet can see that it is not root.
USER 65532:65532
ENTRYPOINT ["kubestow"]
