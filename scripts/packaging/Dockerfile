# Untested: this file has not been built with a container engine. Run from the repository root:
#   docker build -f scripts/packaging/Dockerfile -t solua .
FROM gcc:16-trixie AS build
WORKDIR /source
COPY vendor/packages/build.txt .
RUN apt-get update && grep -v '^#' build.txt \
    | xargs apt-get install --yes --no-install-recommends dpkg-dev file pipx \
    && pipx install --global 'cmake==4.4.*'
COPY . .
RUN cmake -G Ninja -B build && cmake --build build --target package

FROM debian:13-slim
COPY --from=build /source/build/solua_*.deb /tmp/
RUN apt-get update && apt-get install --yes --no-install-recommends /tmp/solua_*.deb \
    && rm -rf /tmp/solua_*.deb /var/lib/apt/lists/*
ENV SOLUA_BIND=0.0.0.0 SOLUA_STATE=/var/lib/solua SOLUA_TOOLS=/etc/solua/tools.d
USER solua
VOLUME /var/lib/solua
EXPOSE 3008
ENTRYPOINT ["solua"]
CMD ["serve"]
