# The module proxy and the checksum database, for the go command.
version: 1
services:
  go:
    host: proxy.golang.org
    inspect: {hidden-instructions: off}
    query: deny
    allow:
      - GET /**/@v/list
      - GET /**/@v/*.info
      - GET /**/@v/*.mod
      - GET /**/@v/*.zip
      - GET /**/@latest
      - GET /sumdb/*/supported
      - GET /sumdb/*/latest
      - GET /sumdb/*/lookup/**
      - GET /sumdb/*/tile/**
  go-sum:
    host: sum.golang.org
    inspect: {hidden-instructions: off}
    query: deny
    allow:
      - GET /latest
      - GET /lookup/**
      - GET /tile/**
  # The proxy redirects large modules to a signed URL in this bucket.
  go-storage:
    host: storage.googleapis.com
    inspect: {hidden-instructions: off}
    allow:
      - GET /proxy-golang-org-prod/*.zip
