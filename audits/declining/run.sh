#!/bin/sh
# Make every run of the study, on the suites that make-suites.sh wrote. Again, it resumes.
set -eu
suites=${1:?usage: run.sh FOLDER [PORT [SIZES]]}
port=${2:-8100}

run() {
  suite=$1 && shift
  ledger run "$suites/$arm/$suite" --model "$name" --base-url "http://127.0.0.1:$port/v1" \
    --constrain --concurrency 60 --timeout 1800 "$@"
}

for size in ${3:-135M 360M 1.7B}; do
  for arm in plain examples; do
    name=smollm2-$(echo $size | tr MB mb)
    [ $arm = plain ] || name=$name+examples
    python "$(dirname "$0")/serve.py" HuggingFaceTB/SmolLM2-$size-Instruct "$name" "$port" 2>> serve.log &
    server=$!
    trap 'kill $server' EXIT
    curl --silent --retry 600 --retry-delay 1 --retry-connrefused "http://127.0.0.1:$port" > /dev/null
    run escalation
    run evidence-flip
    [ $size != 360M ] || run escalation --limit 20 --repeats 3 --label repeats
    trap - EXIT
    kill $server && wait $server || true
  done
done
