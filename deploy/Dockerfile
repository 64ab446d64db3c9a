# From the repository's root: docker build -f deploy/Dockerfile -t remora .

FROM rust:1.95-bookworm AS build
COPY --from=node:22-bookworm /usr/local /usr/local
WORKDIR /source
COPY . .
RUN cargo build --release --locked && strip target/release/relay && mkdir /data

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/release/relay /usr/local/bin/relay
COPY --from=build --chown=65532:65532 /data /data
ENV RELAY_NETWORK_MODE=lan RELAY_MCP_EXPOSE=public RELAY_DATA_DIR=/data RELAY_LOG_FORMAT=json
USER 65532:65532
EXPOSE 9876
ENTRYPOINT ["/usr/local/bin/relay"]
