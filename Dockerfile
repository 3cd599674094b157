FROM rust:1.95-slim-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --release --locked --bin veinway && cp target/release/veinway /veinway

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /data veinway \
    && install --directory --owner veinway --group veinway --mode 700 /data
COPY --from=build /veinway /usr/local/bin/veinway
USER 10001:10001
WORKDIR /data
VOLUME /data
ENV VEINWAY_DATA=/data VEINWAY_LISTEN=0.0.0.0:4000 VEINWAY_AUTH=true
EXPOSE 4000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:4000/readyz"]
ENTRYPOINT ["veinway"]
CMD ["serve"]
