# Pods that say "runtimeClassName: fortrun" run as tasks, on the nodes that have this label.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: fortrun
handler: fortrun
scheduling:
  nodeSelector:
    fortrun: enabled
