# Source this file from bash to put aoc, aocl and the driver in use, as with Intel's SDK.
eval "$("$(dirname "${BASH_SOURCE[0]}")/bin/fabricl" env)"
