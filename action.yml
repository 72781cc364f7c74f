name: cuwidth
description: Finds 32/64-bit width faults in CUDA and Triton kernels, on a runner without a GPU

# Inputs reach the scripts only through `env`, so that none is ever read as shell code.
inputs:
  wheel:
    description: What pip installs, as a wheel's path or a requirement. Add `[cuda]` for nvcc.
    required: true
  args:
    description: The inputs and options of `cuwidth check`. Quotes group words, and nothing is expanded.
    default: .
  category:
    description: Keeps the cache and the alerts of one use of this action apart from another's, as in a matrix
    default: cuwidth
  cache:
    description: Whether to keep cuwidth's cache between runs
    default: "true"
  upload-sarif:
    description: "Whether to send the findings to code scanning, which needs `security-events: write`"
    default: "false"

outputs:
  sarif:
    description: The path of the SARIF file, or nothing if no report could be made
    value: ${{ steps.check.outputs.sarif }}

runs:
  using: composite
  steps:
    - id: install
      name: Install cuwidth
      shell: bash
      env:
        WHEEL: ${{ inputs.wheel }}
      run: |
        if [[ -z $WHEEL ]]; then
          echo "::error::cuwidth's input 'wheel' must be a wheel's path or a requirement"
          exit 2
        fi
        folder=$RUNNER_TEMP/cuwidth
        python3 -I -m venv --clear "$folder/venv"
        pip=("$folder/venv/bin/python" -I -m pip --disable-pip-version-check)
        "${pip[@]}" install --quiet -- "$WHEEL"
        # The cache knows nvcc by its files' times, which pip sets anew in each job. The key has its version instead.
        find "$folder/venv" -path '*/site-packages/nvidia/*' -type f -exec touch --date=@0 {} +
        versions=$("${pip[@]}" list --format=freeze | sha256sum)
        printf '%s\n' "folder=$folder" "versions=${versions:0:16}" >>"$GITHUB_OUTPUT"

    - id: restore
      if: inputs.cache == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.install.outputs.folder }}/cache
        key: cuwidth-${{ inputs.category }}-${{ steps.install.outputs.versions }}-${{ github.sha }}
        restore-keys: cuwidth-${{ inputs.category }}-${{ steps.install.outputs.versions }}-

    - id: check
      name: Check the kernels
      shell: bash
      env:
        ARGS: ${{ inputs.args }}
        FOLDER: ${{ steps.install.outputs.folder }}
      run: |
        cuwidth=$FOLDER/venv/bin/cuwidth
        work=$(mktemp --directory --tmpdir="$FOLDER")
        xargs --no-run-if-empty printf '%s\0' <<<"$ARGS" >"$work/args"
        mapfile -d '' args <"$work/args"
        # One check serves both formats, as the only shard. Its findings and errors are in its report.
        "$cuwidth" check --cache-dir "$FOLDER/cache" --shard 1/1 --format json -o "$work/report.json" "${args[@]}" ||
          test -s "$work/report.json" || exit 2
        "$cuwidth" merge "$work/report.json" --format sarif -o "$work/cuwidth.sarif" ||
          test -s "$work/cuwidth.sarif" || exit 2
        echo "sarif=$work/cuwidth.sarif" >>"$GITHUB_OUTPUT"
        "$cuwidth" merge "$work/report.json" --format text --color always

    # These two run after findings have failed the check, too.
    - if: ${{ !cancelled() && steps.check.outputs.sarif != '' && inputs.cache == 'true' && steps.restore.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.install.outputs.folder }}/cache
        key: ${{ steps.restore.outputs.cache-primary-key }}

    - if: ${{ !cancelled() && steps.check.outputs.sarif != '' && inputs.upload-sarif == 'true' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.check.outputs.sarif }}
        category: ${{ inputs.category }}
