# Any image of Debian 12 will do as the base.
ARG BASE=debian:12-slim

FROM $BASE AS build
ARG CMAKE_FLAGS=
WORKDIR /source
COPY . .
RUN ./dev package $CMAKE_FLAGS

FROM $BASE
RUN --mount=type=bind,from=build,source=/source/build,target=/build \
    apt-get update \
    && apt-get install -y --no-install-recommends /build/kubestow_*.deb \
    && rm -rf /var/lib/apt/lists/*
# A number, so that the kubelet can see that it is not root.
USER 65532:65532
ENTRYPOINT ["kubestow"]
