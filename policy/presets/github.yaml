# Clones, source archives, single files and release assets of public repositories. Not the API.
version: 1
services:
  github:
    host: github.com
    query: deny
    allow:
      - git fetch */*
      - GET /*/*/archive/**
      - GET /*/*/raw/**
      - GET /*/*/releases/download/**
      - GET /*/*/releases/latest/download/*
  github-archives:
    host: codeload.github.com
    query: deny
    allow:
      - GET /*/*/tar.gz/**
      - GET /*/*/zip/**
      - GET /*/*/legacy.tar.gz/**
      - GET /*/*/legacy.zip/**
  github-raw:
    host: raw.githubusercontent.com
    query: deny
    allow:
      - GET /*/*/*/**
  # A release's assets are redirected to a signed URL on one of these two.
  github-assets:
    host: release-assets.githubusercontent.com
    allow:
      - GET /github-production-release-asset/**
  github-objects:
    host: objects.githubusercontent.com
    allow:
      - GET /github-production-release-asset-2e65be/**
