# docker build --build-arg VERSION=v1.2.3 -t sfnode .
ARG GO_IMAGE=golang:1.26

FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN mkdir -p /out/root && mkdir -m 770 /out/root/data && CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.stampedVersion=$VERSION" -o /out/sfnode ./cmd/sfnode && sh scripts/licenses.sh > /out/THIRD_PARTY_LICENSES

FROM scratch
ARG VERSION
LABEL org.opencontainers.image.title="sfnode" \
      org.opencontainers.image.description="Unique 64-bit IDs, coordinated through ZooKeeper" \
      org.opencontainers.image.source="https://github.com/sfnode/sfnode" \
      org.opencontainers.image.documentation="https://github.com/sfnode/sfnode#readme" \
      org.opencontainers.image.licenses="Apache-2.0" \
      org.opencontainers.image.version="$VERSION"
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/LICENSE /out/THIRD_PARTY_LICENSES /out/sfnode /
# Any user of group 0 may write /data, and a new volume there. Copying the folder itself would lose its mode.
COPY --from=build --chown=65532:0 /out/root/ /
USER 65532:65532
# This makes :8080 and /data the defaults. The daemon notes its address for the health check in TMPDIR,
# and /dev/shm can be written in a read-only container too.
ENV SFNODE_IN_IMAGE=true TMPDIR=/dev/shm
EXPOSE 8080
HEALTHCHECK --interval=5s --timeout=5s --start-period=30s CMD ["/sfnode", "ready"]
ENTRYPOINT ["/sfnode"]
CMD ["serve"]
