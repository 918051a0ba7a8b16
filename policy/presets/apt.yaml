# Debian's and Ubuntu's indexes and packages, for apt.
version: 1
services:
  debian:
    host: deb.debian.org
    inspect: {hidden-instructions: off}
    query: deny
    allow:
      - GET /debian/dists/**
      - GET /debian/pool/**
      - GET /debian-security/dists/**
      - GET /debian-security/pool/**
  debian-security:
    host: security.debian.org
    inspect: {hidden-instructions: off}
    query: deny
    allow:
      - GET /debian-security/dists/**
      - GET /debian-security/pool/**
  ubuntu:
    host: archive.ubuntu.com
    inspect: {hidden-instructions: off}
    query: deny
    allow:
      - GET /ubuntu/dists/**
      - GET /ubuntu/pool/**
  ubuntu-security:
    host: security.ubuntu.com
    inspect: {hidden-instructions: off}
    query: deny
    allow:
      - GET /ubuntu/dists/**
      - GET /ubuntu/pool/**
  ubuntu-ports:
    host: ports.ubuntu.com
    inspect: {hidden-instructions: off}
    query: deny
    allow:
      - GET /ubuntu-ports/dists/**
      - GET /ubuntu-ports/pool/**
