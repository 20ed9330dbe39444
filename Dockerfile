FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN make build BIN=/out/krispr VERSION=$VERSION

# Krispr calls nothing and needs no file. An ExecMutator that is a script needs a base with its interpreter.
FROM scratch
COPY --from=build /out/krispr /usr/local/bin/krispr
# Large output waits here.
COPY --from=build --chown=65532:65532 /var/tmp /tmp
USER 65532:65532
EXPOSE 8443 8080
ENTRYPOINT ["/usr/local/bin/krispr"]
