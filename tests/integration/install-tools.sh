#!/usr/bin/env bash
# Installs what the integration tests drive. Needs Debian or Ubuntu, root or sudo, and micromamba.
set -euo pipefail
tools=$1

as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo)
packages=(buildah mmdebstrap rsync iproute2 git-lfs chromium fonts-liberation)
if ! dpkg --status "${packages[@]}" > /dev/null 2>&1; then
  "${as_root[@]}" apt-get update --quiet=2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install --quiet=2 --yes --no-install-recommends "${packages[@]}" > /dev/null
fi

micromamba create --quiet --yes --prefix "$tools" --channel conda-forge \
  act actionlint shellcheck 'nodejs>=22'
PATH=$tools/bin:$PATH npm install --silent --global --prefix "$tools" gitlab-ci-local
