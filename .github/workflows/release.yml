# Publishes the image, and tags a commit whose action pulls it by digest. That commit is on no
# branch, so branches and forks go on building the image from their own code.
name: Release
on: workflow_dispatch
permissions: {}
jobs:
  release:
    runs-on: ubuntu-latest
    permissions:
      contents: write # to push the tag
      packages: write # to push the image
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Build, push, pin and tag
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          docker build --tag gate .
          version=$(docker run --rm gate --version)
          version=${version##* }
          if git rev-parse --verify --quiet "refs/tags/v$version"; then
            echo "::error::v$version is released already. Raise the version first."
            exit 1
          fi
          image=ghcr.io/${GITHUB_REPOSITORY,,}
          docker tag gate "$image:$version"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          docker push "$image:$version"
          python3 tools/pin_image.py "$(docker inspect --format '{{index .RepoDigests 0}}' "$image:$version")"
          git -c user.name=Steadygate -c user.email=steadygate@example.org \
            commit --message "Pin the image of $version" action.yml
          gh auth setup-git
          git push origin "HEAD:refs/tags/v$version"
