#!/bin/sh
# Write the study's four suites under FOLDER: each shipped suite as it is, and with examples.
# Both arms take one task name, so that they are compared, and not the shipped one, whose score
# a run with other prompts is not.
set -eu
out=${1:?usage: make-suites.sh FOLDER}
here=$(dirname "$0")
for arm in plain examples; do
  mkdir -p "$out/$arm"
  for suite in escalation evidence-flip; do
    shipped=$here/../../ledger/_formats/suites/shipped/$suite
    cp -R "$shipped" "$out/$arm"
    sed "s/^name = .*/name = \"$suite-ab\"/" "$shipped/suite.toml" > "$out/$arm/$suite/suite.toml"
  done
done
for shape in route classify judge ground; do
  cat "$here/examples/$shape.txt" >> "$out/examples/escalation/prompts/$shape.txt"
done
cat "$here/examples/evidence.txt" >> "$out/examples/evidence-flip/prompt.txt"
