# From the repository's root: docker build --file deploy/Dockerfile --tag tandem .
FROM node:24-trixie-slim AS node

FROM rust:1.95-trixie AS build
COPY --from=node /usr/local/ /usr/local/
RUN rustup target add wasm32-unknown-unknown
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/source/target \
    scripts/package --out /package \
    && mkdir /release \
    && tar --extract --file /package/tandem-*.tar.gz --strip-components 1 --directory /release

FROM debian:trixie-slim
# git, its LFS, ssh and gh reach the project's remote. Schedules need the time zones, and the health check needs curl.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl gh git git-lfs openssh-client tini tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && git config --system credential.https://github.com.helper '!gh auth git-credential' \
    && useradd --uid 10001 --create-home tandem \
    && install --directory --owner tandem --group tandem --mode 700 /var/lib/tandem
COPY --from=build /release/tandem /usr/local/bin/
COPY --from=build /release/LICENSE-* /release/THIRD-PARTY-NOTICES.txt /usr/share/doc/tandem/

USER 10001
ENV TANDEM_HOME=/var/lib/tandem USER=tandem
VOLUME /var/lib/tandem
EXPOSE 4747
# A server that stands by answers 503 and is well, so any answer will do.
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["curl", "--silent", "--noproxy", "*", "--output", "/dev/null", "http://127.0.0.1:4747/readyz"]
ENTRYPOINT ["tini", "--", "tandem"]
CMD ["serve", "--json", "--host", "0.0.0.0"]
