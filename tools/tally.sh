# shellcheck shell=bash
# Runs steps to the end even if some fail, and adds up their results.

passed=0 failed=0 skipped=0 failed_steps=()

# step NAME COMMAND... A command that ends with a line of counts adds those; any other counts as one.
step() {
    local log status started=$SECONDS counts='^([0-9]+) passed, ([0-9]+) failed, ([0-9]+) skipped$'
    local good=0 bad=0
    log=$(mktemp)
    echo "== $1"
    # Not in a condition, which would switch `set -e` off for all that the command runs.
    set +e
    (
        set -e
        "${@:2}"
    ) 2>&1 | tee "$log"
    status=${PIPESTATUS[0]}
    set -e
    if [[ $(tail -n 1 "$log") =~ $counts ]]; then
        good=${BASH_REMATCH[1]} bad=${BASH_REMATCH[2]}
        skipped=$((skipped + BASH_REMATCH[3]))
    elif ((status == 0)); then
        good=1
    fi
    rm "$log"
    if ((status || bad)); then
        failed_steps+=("$1")
        bad=$((bad ? bad : 1))
    fi
    passed=$((passed + good)) failed=$((failed + bad))
    if ((SECONDS - started > 2)); then
        echo "== $1 took $((SECONDS - started)) s"
    fi
}

# Prints the totals, and fails if any step did.
conclude() {
    if ((failed)); then
        printf 'FAILED: %s\n' "${failed_steps[@]}"
    fi
    echo "$passed passed, $failed failed, $skipped skipped"
    ((failed == 0))
}
