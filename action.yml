name: Reprobot
description: Triage an issue or pull request, and reproduce a crash report in a sandbox. Needs no server.

inputs:
  token:
    description: A token that can write issues and pull requests.
    default: ${{ github.token }}
  dry-run:
    description: With `true`, nothing is written to GitHub.
    default: "false"
  run:
    description: With `false`, no script is run.
    default: "true"

# No expression stands inside a script: each value reaches it as a variable, and the event only as a file.
runs:
  using: composite
  steps:
    - name: Set up Python
      id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.11"
        update-environment: false

    - name: Install the sandbox
      if: inputs.run != 'false'
      shell: bash
      run: |
        sudo apt-get update -q
        sudo apt-get install -qy bubblewrap libseccomp2
        # Ubuntu 24.04 keeps user namespaces from programs that have no AppArmor profile.
        if [ "$RUNNER_ENVIRONMENT" = github-hosted ]; then
          sudo sysctl -qew kernel.apparmor_restrict_unprivileged_userns=0
        fi

    # From here on, away from any checkout: a pull request's .env or modules must never be read.
    - name: Install Reprobot
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv reprobot
        reprobot/bin/pip install --quiet --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"

    - name: Handle the event
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        REPROBOT_GITHUB_TOKEN: ${{ inputs.token }}
        REPROBOT_GITHUB_URL: ${{ github.api_url }}
        DRY_RUN: ${{ inputs.dry-run }}
        RUN: ${{ inputs.run }}
      run: |
        flags=()
        case "${DRY_RUN,,}" in
          true) flags+=(--dry-run) ;;
          false) ;;
          *) echo "dry-run should be true or false." >&2; exit 2 ;;
        esac
        case "${RUN,,}" in
          true) ;;
          false) flags+=(--no-run) ;;
          *) echo "run should be true or false." >&2; exit 2 ;;
        esac
        # An old release needs an old Python, and the runner has several.
        for folder in "$RUNNER_TOOL_CACHE"/Python/3.*/*/bin; do PATH="$PATH:$folder"; done
        reprobot/bin/reprobot handle "$GITHUB_EVENT_PATH" "${flags[@]}"
