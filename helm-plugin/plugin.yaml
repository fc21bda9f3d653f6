apiVersion: v1
type: postrenderer/v1
name: svcat
version: 1.0.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: kubectl-svcat
      args: [resolve]
