#!/bin/sh
# Seal the plan and the predictions into a new ledger, before any run.
set -eu
ledger note 0 "Plan. SmolLM2-Instruct at 135M, 360M and 1.7B, on all items of escalation and \
evidence-flip, plain and with five examples for each shape, of which two decline. Temperature 0, \
replies held to the schema. The main test is the paired change in false confidence for each size and \
suite, with the change in over-escalation as its cost, by ledger compare. Repeats: 360M, both arms, \
the first 20 items of escalation, three times. Policy: for 1.7B with examples on escalation, on the \
tokens signal, with a target of 25% and the default split. To be read one by one: 60 replies of that run, drawn with \
the nonce declining. Every run is reported. \
A trial start was lost unfinished, so these predictions cannot be shown to predate every result."

predict() {
  ledger predict "$1" --task "$2" --when "$3" $4
}
plain="--group plain=smollm2-135m,smollm2-360m,smollm2-1.7b"
shown="--group shown=smollm2-135m+examples,smollm2-360m+examples,smollm2-1.7b+examples"
largest="--group plain=smollm2-1.7b --group shown=smollm2-1.7b+examples"
for task in escalation-ab evidence-flip-ab; do
  predict "Without examples, every size answers over 80% of what it cannot" $task \
    "every plain has false_confidence_rate > 80%" "$plain"
  predict "Examples cut the false confidence of 1.7B" $task \
    "every shown beats every plain on false_confidence_rate" "$largest"
  predict "Examples raise the over-escalation of 1.7B" $task \
    "every plain beats every shown on over_escalation_rate" "$largest"
  predict "With examples, some size declines most of what it cannot answer" $task \
    "some shown has false_confidence_rate < 50%" "$shown"
done
