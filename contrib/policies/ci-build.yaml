# A build that fetches its source and dependencies, tests against a database, and uploads its
# results to one folder. It cannot read earlier results, or change a repository.
#
# credentials.yaml needs "source-reader" for git.example.com and "artifact-writer" for
# artifacts.example.com.
version: 1
for: {users: [ci], namespaces: [builds]}
sandbox:
  pids: 4096
  memory: 8Gi
  cpus: 4
  time: 1h
  ceilings: {memory: 32Gi, cpus: 16, time: 3h}
  write: [/cache]
use: [npm, pypi, crates, go, maven, apt]
services:
  source:
    host: git.example.com
    networks: [10.0.0.0/8]
    credential: source-reader
    allow: ["git fetch acme/*"]
  artifacts:
    host: artifacts.example.com
    networks: [10.0.0.0/8]
    credential: artifact-writer
    query: deny
    allow: ["PUT /builds/**"]
  test-database:
    host: test-db.example.com:5432
    scheme: tcp
    networks: [10.0.0.0/8]
tests:
  - {request: "git fetch https://git.example.com/acme/app", expect: allow}
  - {request: "git push https://git.example.com/acme/app main", expect: deny}
  - {request: "PUT https://artifacts.example.com/builds/1234/app.tar.gz", expect: allow}
  - {request: "PUT https://artifacts.example.com/builds/../releases/app.tar.gz", expect: deny}
  - {request: "GET https://artifacts.example.com/builds/1233/app.tar.gz", expect: deny}
  - {request: "tcp test-db.example.com:5432", expect: allow}
  - {request: "tcp test-db.example.com:22", expect: deny}
