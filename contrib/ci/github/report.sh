#!/bin/bash
# The runner's job-completed hook: prints the egress report of each of the job's containers, and
# fails the job if anything was refused.
#
# It prints to the log. $GITHUB_STEP_SUMMARY is in a folder where the job could have left a link.
set -u

status=0 as_root=()
((EUID == 0)) || as_root=(sudo --non-interactive)
for file in "$HOME"/.fortrun-job/*; do
	[[ -e $file ]] || continue
	"${as_root[@]}" fortctl receipts --summary --fail-on-denial --task "$(<"$file")" || status=1
	rm "$file"
done
exit "$status"
