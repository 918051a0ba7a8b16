# Package metadata and tarballs, for npm, pnpm, Yarn and Corepack.
version: 1
services:
  npm:
    host: registry.npmjs.org
    inspect: {hidden-instructions: off}
    encoded-slash: allow # a scoped package is /@scope%2fname
    query: deny
    allow:
      - GET /*
      - GET /*/*
      - GET /@*/*/*
      - GET /*/-/*.tgz
      - GET /@*/*/-/**.tgz
      - GET /-/npm/v1/keys
