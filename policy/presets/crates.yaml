# The sparse index and the crates, for Cargo.
version: 1
services:
  crates-index:
    host: index.crates.io
    inspect: {hidden-instructions: off}
    query: deny
    allow:
      - GET /config.json
      - GET /1/*
      - GET /2/*
      - GET /*/*/*
  crates:
    host: static.crates.io
    inspect: {hidden-instructions: off}
    query: deny
    allow:
      - GET /crates/*/*/download
      - GET /crates/*/*.crate
