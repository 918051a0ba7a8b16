#!/bin/sh
# Prints the C source of preset_files, which holds the text of each YAML file that is named.
set -eu

echo '#include "policy/preset.h"'
echo 'const struct preset_file preset_files[] = {'
for file in "$@"; do
	echo "{ \"$(basename "$file" .yaml)\","
	sed -e 's/[\\"?]/\\&/g' -e 's/.*/"&\\n"/' "$file"
	echo '},'
done
echo '{ 0 } };'
