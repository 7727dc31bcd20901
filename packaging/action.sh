#!/usr/bin/env bash
# The check step of action.yml. Inputs come by environment, so that none is read as shell code.
set -uo pipefail

rlsvet=("$INPUT_BINARY" -C "$INPUT_DIRECTORY")
if [ -n "$INPUT_PROJECT" ]; then rlsvet+=(--project "$INPUT_PROJECT"); fi

sarif="$(mktemp -d "$RUNNER_TEMP/rlsvet.XXXXXX")/rlsvet.sarif"
check=(check --format github --sarif "$sarif" --fail-on "$INPUT_FAIL_ON")
if [ "$INPUT_FAIL_ON_GAPS" = true ]; then check+=(--fail-on-gaps); fi

# actions/checkout fetches one commit unless it is told otherwise. If this
# fails, rlsvet says what is missing.
fetch_base() {
  cd "$INPUT_DIRECTORY" || return
  git merge-base HEAD --end-of-options "$INPUT_BASE" >/dev/null 2>&1 && return
  local fetch=(fetch --quiet --no-tags) refspec="$INPUT_BASE"
  if [ "$(git rev-parse --is-shallow-repository)" = true ]; then fetch+=(--unshallow); fi
  case "$INPUT_BASE" in origin/*) refspec="+refs/heads/${INPUT_BASE#origin/}:refs/remotes/$INPUT_BASE" ;; esac
  git "${fetch[@]}" --end-of-options origin "$refspec" "$(git rev-parse HEAD)"
}

if [ -n "$INPUT_BASE" ]; then
  (fetch_base)
  check+=(--base "$INPUT_BASE")
fi

"${rlsvet[@]}" "${check[@]}"
code=$?

if [ -n "$INPUT_BASE" ] && [ "$code" -le 1 ]; then
  "${rlsvet[@]}" diff --format markdown -- "$INPUT_BASE" >>"$GITHUB_STEP_SUMMARY" ||
    echo "::notice title=rlsvet::The access diff is not in the summary; the log says why."
fi

echo "exit-code=$code" >>"$GITHUB_OUTPUT"
if [ -s "$sarif" ]; then echo "sarif-file=$sarif" >>"$GITHUB_OUTPUT"; fi
exit "$code"
