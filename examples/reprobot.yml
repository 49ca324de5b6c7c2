# Copy this to .github/workflows/reprobot.yml, and name the repository and commit that you take Reprobot from.
name: Reprobot

on:
  issues:
    types: [opened, edited, reopened]
  issue_comment:
    types: [created]

permissions:
  contents: read
  issues: write
  pull-requests: write

jobs:
  triage:
    # Other comments ask nothing of Reprobot.
    if: >-
      github.event_name != 'issue_comment'
      || github.event.comment.user.id == github.event.issue.user.id
      || contains(github.event.comment.body, '/')
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    # One job at a time for an issue, or two could each post the comment.
    concurrency:
      group: reprobot-${{ github.event.issue.number }}
      queue: max  # without it, a new event cancels the one that waits, and its command is lost
    steps:
      - uses: OWNER/reprobot@COMMIT
