name: Reprobot
description: Triage an issue or pull request, reproduce a report in a sandbox, or check a fix. Needs no server.

inputs:
  token:
    description: A token that can write issues and pull requests. To check a fix, it need only read them.
    default: ${{ github.token }}
  dry-run:
    description: With `true`, nothing is written to GitHub.
    default: "false"
  run:
    description: With `false`, no script is run.
    default: "true"
  wheel:
    description: A pull request's wheel, or a pattern that matches one. The action then checks its fix, and only reads.
    default: ""
  python:
    description: In place of `wheel`, an interpreter or virtual environment that has the pull request's build.
    default: ""
  pull-request:
    description: The pull request whose fix is checked, if not that of the event.
    default: ""
  unjudged:
    description: With `warn`, a fix that could not be judged gives a warning, and does not fail the step.
    default: fail

# No expression stands inside a script: each value reaches it as a variable, and the event only as a file.
# No step uses another action, which a repository that demands pinned commits would refuse.
# A runner is promised 14 GB of disk. The cache is small, and so is the room for warm processes, which keep releases in it.
runs:
  using: composite
  steps:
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
      run: |
        # Releases run on the Python nearest to Reprobot's own, and 3.11 has wheels for the most.
        for python in "$RUNNER_TOOL_CACHE"/Python/3.11.*/*/bin/python3 /usr/bin/python3.1[1-9] ""; do
          if [ -x "$python" ]; then break; fi
        done
        if [ -z "$python" ]; then
          echo "Reprobot needs Python 3.11 or later. Install python3.11-venv, or use Ubuntu 24.04." >&2; exit 2
        fi
        "$python" -m venv reprobot
        reprobot/bin/pip install --quiet --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"

    - name: Check the fix
      if: inputs.wheel != '' || inputs.python != ''
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        REPROBOT_GITHUB_TOKEN: ${{ inputs.token }}
        REPROBOT_GITHUB_URL: ${{ github.api_url }}
        REPROBOT_CACHE_GB: ${{ env.REPROBOT_CACHE_GB || '5' }}
        REPROBOT_WARM_MEMORY_MB: ${{ env.REPROBOT_WARM_MEMORY_MB || '500' }}
        WHEEL: ${{ inputs.wheel }}
        BUILD_PYTHON: ${{ inputs.python }}
        PULL_REQUEST: ${{ inputs.pull-request }}
        UNJUDGED: ${{ inputs.unjudged }}
      run: |
        case "${UNJUDGED,,}" in
          fail | warn) ;;
          *) echo "unjudged should be fail or warn." >&2; exit 2 ;;
        esac
        in_workspace() { case "$1" in /*) echo "$1" ;; *) echo "$GITHUB_WORKSPACE/$1" ;; esac; }
        words=()
        if [ -n "$WHEEL" ]; then
          mapfile -t wheels < <(compgen -G "$(in_workspace "$WHEEL")")
          if [ "${#wheels[@]}" != 1 ]; then
            echo "wheel should match one file, and matches ${#wheels[@]}." >&2; exit 2
          fi
          words+=(--wheel "${wheels[0]}")
        fi
        if [ -n "$BUILD_PYTHON" ]; then words+=(--python "$(in_workspace "$BUILD_PYTHON")"); fi
        if [ -n "$PULL_REQUEST" ]; then words+=(-- "$PULL_REQUEST"); fi
        for folder in "$RUNNER_TOOL_CACHE"/Python/3.*/*/bin; do PATH="$PATH:$folder"; done
        status=0
        reprobot/bin/reprobot check-fix "${words[@]}" || status=$?
        if [ "$status" = 125 ] && [ "${UNJUDGED,,}" = warn ]; then
          echo "::warning::Reprobot could not judge the fix, so it is not confirmed."
          status=0
        fi
        exit "$status"

    - name: Handle the event
      if: inputs.wheel == '' && inputs.python == ''
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        REPROBOT_GITHUB_TOKEN: ${{ inputs.token }}
        REPROBOT_GITHUB_URL: ${{ github.api_url }}
        REPROBOT_CACHE_GB: ${{ env.REPROBOT_CACHE_GB || '5' }}
        REPROBOT_WARM_MEMORY_MB: ${{ env.REPROBOT_WARM_MEMORY_MB || '500' }}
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
