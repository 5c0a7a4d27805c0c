include:
  - remote: https://raw.githubusercontent.com/OWNER/steadygate/v0.1.0/templates/steadygate.yml
    inputs:
      image: ghcr.io/OWNER/steadygate:0.1.0
      comment: "true" # needs the masked variable STEADYGATE_TOKEN
