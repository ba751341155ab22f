name: Set up tfwrap
description: Puts tfwrap and its guarded terraform and tofu on PATH, and caches the releases that they download.
inputs:
  directory:
    description: Where the root modules are. Their releases are installed at once. Leave it empty to install on first use.
    default: "."
  frozen:
    description: The setting `frozen`. By default, a root that has a lock runs only on the lock's release or an exact pin's.
    default: if-locked
  python-version:
    description: The Python that tfwrap runs on. The job's own `python` is left alone.
    default: "3.12"
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false
    - name: Install tfwrap
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        TFWRAP_HOME: ${{ runner.temp }}/tfwrap
        FROZEN: ${{ inputs.frozen }}
      run: |
        "$PYTHON" -m venv "$TFWRAP_HOME/venv"
        programs=$TFWRAP_HOME/venv/bin
        [ -d "$programs" ] || programs=$TFWRAP_HOME/venv/Scripts
        "$programs/python" -m pip install -q -c "$GITHUB_ACTION_PATH/requirements-dev.txt" "$GITHUB_ACTION_PATH"
        "$programs/tfwrap" setup >/dev/null
        cp "$programs"/tfwrap* "$TFWRAP_HOME/bin/"
        echo "TFWRAP_HOME=$TFWRAP_HOME" >> "$GITHUB_ENV"
        case $FROZEN in true | false | if-locked) ;; *) echo "frozen must be true, false or if-locked" >&2; exit 1 ;; esac
        echo "TFWRAP_FROZEN=${TFWRAP_FROZEN:-$FROZEN}" >> "$GITHUB_ENV"
        echo "$TFWRAP_HOME/bin" >> "$GITHUB_PATH"
    - uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/tfwrap/versions
        key: >-
          tfwrap-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('**/.tfwrap.lock', '**/.terraform-version',
          '**/.opentofu-version', '**/.tool-versions', '**/.tfswitch*', '**/*mise*.toml', '**/mise*.lock', '**/versions.tf') }}
        restore-keys: tfwrap-${{ runner.os }}-${{ runner.arch }}-
    - name: Install the releases
      if: inputs.directory != ''
      shell: bash
      env:
        DIRECTORY: ${{ inputs.directory }}
      run: tfwrap install --recursive -- "$DIRECTORY"
