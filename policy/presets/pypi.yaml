# The simple index, the JSON API and the files, for pip, uv and Poetry.
version: 1
services:
  pypi:
    host: pypi.org
    inspect: {hidden-instructions: off}
    query: deny
    allow:
      - GET /simple/*
      - GET /simple/*/
      - GET /pypi/*/json
      - GET /pypi/*/*/json
      - GET /packages/** # where a mirror keeps the files
  pypi-files:
    host: files.pythonhosted.org
    inspect: {hidden-instructions: off}
    query: deny
    allow:
      - GET /packages/**
