# The job container of a self-hosted GitHub Actions runner. Every step is an exec in it.
#
# credentials.yaml needs "github-reader", a token as "basic", for github.com.
version: 1
sandbox:
  pids: 4096
  memory: 8Gi
  cpus: 4
  time: 6h
  # The work folder with _temp, _actions and _tool; and what a container action gets.
  write: [/__w, /github]
use: [npm, pypi]
services:
  source:
    host: github.com
    credential: github-reader
    allow: ["git fetch acme/*"]
tests:
  - {request: "git fetch https://github.com/acme/app", expect: allow}
  - {request: "git push https://github.com/acme/app main", expect: deny}
