# helpers.bash: what a bats file loads, with "load ../support/helpers". See docs/testing.md.
#
# A file that defines its own setup or teardown calls bed_open and bed_close from them.

bats_require_minimum_version 1.5.0

# shellcheck source=tests/support/all.bash
source "${BASH_SOURCE[0]%/*}/all.bash"
# shellcheck source=tests/support/assert.bash
source "$SUPPORT/assert.bash"

setup() {
	bed_open
}

teardown() {
	bed_close
}
