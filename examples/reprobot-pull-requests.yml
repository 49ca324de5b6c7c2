# Copy this to .github/workflows/reprobot-pull-requests.yml, and name the same repository and commit as in reprobot.yml.
# A public repository must first allow its event: see docs/operating.md.
name: Reprobot for pull requests

on:
  # Safe only because nothing is checked out: Reprobot reads a pull request through the API and runs none of it.
  pull_request_target:
    types: [opened, reopened, synchronize, ready_for_review]

permissions:
  contents: read
  issues: write
  pull-requests: write

jobs:
  triage:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    # The same group as in reprobot.yml, which handles the commands on a pull request.
    concurrency:
      group: reprobot-${{ github.event.pull_request.number }}
      queue: max
    steps:
      - uses: OWNER/reprobot@COMMIT
        with:
          run: "false"
