# A job of GitLab Runner's Docker executor: the helper that clones and uploads, and the build.
#
# credentials.yaml needs "gitlab-reader", a deploy token as "basic", for gitlab.example.com.
version: 1
sandbox:
  pids: 4096
  memory: 8Gi
  cpus: 4
  time: 1h
  write: [/builds, /cache]
use: [npm, pypi]
services:
  source:
    host: gitlab.example.com
    credential: gitlab-reader
    allow: ["git fetch acme/*"]
  # The helper sends the job's own token there.
  artifacts:
    host: gitlab.example.com
    allow: ["GET /api/v4/jobs/*/artifacts", "POST /api/v4/jobs/*/artifacts"]
tests:
  - {request: "git fetch https://gitlab.example.com/acme/app", expect: allow}
  - {request: "git push https://gitlab.example.com/acme/app main", expect: deny}
  - {request: "POST https://gitlab.example.com/api/v4/jobs/7/artifacts", expect: allow}
  - {request: "POST https://gitlab.example.com/api/v4/snippets", expect: deny}
