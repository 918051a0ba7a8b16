# What the installer copies to /etc/fortrun on each node. Whoever can change these two decides what
# tasks may do, so they have a namespace of their own.
apiVersion: v1
kind: Namespace
metadata:
  name: fortrun-system
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
# Each key is a file of /etc/fortrun/policies.
apiVersion: v1
kind: ConfigMap
metadata:
  name: fortrun-policies
  namespace: fortrun-system
data:
  support.yaml: |
    version: 1
    for: {namespaces: [agents]}
    sandbox: {memory: 1Gi, time: 30m}
    services:
      helpdesk:
        host: helpdesk.example.com
        credential: helpdesk-token
        allow: ["GET /documents/**", "POST /drafts"]
        deny: ["GET /documents/payroll/**"]
---
# credentials.yaml, and the files of /etc/fortrun/secrets.
apiVersion: v1
kind: Secret
metadata:
  name: fortrun-credentials
  namespace: fortrun-system
stringData:
  credentials.yaml: |
    version: 1
    credentials:
      helpdesk-token:
        hosts: [helpdesk.example.com]
        bearer: {file: secrets/helpdesk}
  helpdesk: replace-this-with-the-token
