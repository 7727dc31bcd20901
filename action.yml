name: rlsvet
description: Check that one customer's rows cannot reach another, and show how a pull request changes access
branding:
  icon: shield
  color: green

inputs:
  directory:
    description: The folder to check, relative to the workspace.
    default: .
  project:
    description: One of several projects, by its folder.
    default: ""
  base:
    description: Only findings that this revision lacks fail the check. Empty means that all do.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  fail-on:
    description: "The lowest severity that fails the check: error, warning, note or never."
    default: error
  fail-on-gaps:
    description: Whether to fail when something could not be analysed.
    default: "false"
  upload-sarif:
    description: Whether to upload to code scanning, which needs the security-events write permission.
    default: "true"
  category:
    description: Tells apart the uploads of several runs on one commit.
    default: rlsvet
  binary:
    description: The path of an installed rlsvet. Without one, the action builds its own source.
    default: ""

outputs:
  exit-code:
    description: 0 if the check passed, 1 if there were findings, 2 if it could not be done.
    value: ${{ steps.check.outputs.exit-code }}
  sarif-file:
    description: The SARIF file, with every finding that is not in the baseline. Empty if the check could not be done.
    value: ${{ steps.check.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - name: Install Go
      if: inputs.binary == ''
      uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        cache: false

    - name: Build rlsvet
      if: inputs.binary == ''
      shell: bash
      working-directory: ${{ github.action_path }}
      run: go build -buildvcs=false -o "$RUNNER_TEMP/rlsvet-bin/" ./cmd/rlsvet

    - name: Check
      id: check
      shell: bash
      env:
        INPUT_BINARY: ${{ inputs.binary || format('{0}/rlsvet-bin/rlsvet', runner.temp) }}
        INPUT_DIRECTORY: ${{ inputs.directory }}
        INPUT_PROJECT: ${{ inputs.project }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_FAIL_ON_GAPS: ${{ inputs.fail-on-gaps }}
      run: bash "$GITHUB_ACTION_PATH/packaging/action.sh"

    - name: Upload SARIF
      if: ${{ !cancelled() && inputs.upload-sarif == 'true' && steps.check.outputs.sarif-file != '' }}
      uses: github/codeql-action/upload-sarif@v4
      # A private repository without code scanning refuses the upload, and that is no leak.
      continue-on-error: true
      with:
        sarif_file: ${{ steps.check.outputs.sarif-file }}
        category: ${{ inputs.category }}
