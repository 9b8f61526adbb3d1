#!/bin/sh
# Runs piglit's cl profile against a build of the driver, and compares its failures with the known ones.
#
#   test/piglit.sh BUILD-FOLDER [OPTION FOR `piglit run`]...
#
# It fails if a test fails that piglit-failures.txt does not list, or if a listed one passes.
set -eu

build=$(realpath "${1:?usage: test/piglit.sh BUILD-FOLDER [OPTION]...}")
shift
results=$build/piglit
export LC_ALL=C OCL_ICD_VENDORS="$build/libfabricl.so" FABRICL_SIM_BOARDS=1

piglit run --overwrite --all-concurrent --log-level dummy --timeout 600 "$@" cl "$results"
piglit summary console "$results" >"$results/summary.txt"
sed -n '/^summary:/,$p' "$results/summary.txt"

# The names of the tests with one of these outcomes, a line each.
outcomes() { sed -n -E "/^summary:/q; s/: ($1)\$//p" "$results/summary.txt" | sort; }
sed -n -E 's/^([^#[:space:]].*)/\1/p' "$(dirname "$0")/piglit-failures.txt" | sort >"$results/known.txt"
unexpected=$(outcomes 'fail|crash|timeout|warn|incomplete' | comm -23 - "$results/known.txt")
mended=$(outcomes pass | comm -12 - "$results/known.txt")

[ -z "$unexpected" ] || printf 'These failed, and are not in test/piglit-failures.txt:\n%s\n' "$unexpected"
[ -z "$mended" ] || printf 'These passed, so take them out of test/piglit-failures.txt:\n%s\n' "$mended"
[ -z "$unexpected$mended" ]
