# Maven Central and Gradle's plugin portal, for Maven, Gradle and sbt.
version: 1
services:
  maven:
    host: repo.maven.apache.org
    inspect: {hidden-instructions: off}
    query: deny
    allow:
      - GET /maven2/**
  maven-repo1:
    host: repo1.maven.org
    inspect: {hidden-instructions: off}
    query: deny
    allow:
      - GET /maven2/**
  gradle-plugins:
    host: plugins.gradle.org
    inspect: {hidden-instructions: off}
    query: deny
    allow:
      - GET /m2/**
  # The portal redirects here.
  gradle-plugin-files:
    host: plugins-artifacts.gradle.org
    inspect: {hidden-instructions: off}
    query: deny
    allow:
      - GET /**
