# One image for hub, agent and engines. From the repository's root: docker build -f deploy/Dockerfile -t millrace:0.1.0 .

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN rustup target add wasm32-unknown-unknown && cargo build --locked --release

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --home-dir /var/lib/millrace millrace
COPY --from=build /src/target/release/millrace /usr/local/bin/millrace
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /var/lib/millrace
EXPOSE 7400 7401
ENTRYPOINT ["millrace"]
CMD ["hub", "--bind", "0.0.0.0", "--data-dir", "hub"]
