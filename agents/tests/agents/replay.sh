#!/bin/sh
# Stands in for an agent CLI: notes how it was started, then plays back the stream that $CAPTURE names.
printf '%s\n' "$@" > args
env > ./env
cat "$CAPTURE.jsonl"
if [ -f "$CAPTURE.stderr.txt" ]; then cat "$CAPTURE.stderr.txt" >&2; fi
if [ "$EXIT" = never ]; then exec sleep 600; fi
exit "$EXIT"
