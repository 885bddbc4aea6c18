#!/bin/sh
# Stands in for an ACP agent, and prints the lines of the file $1. At `<` it notes a line of Tandem's, and at `until FILE` it waits.
while IFS= read -r line <&3; do
  case $line in
    '<') IFS= read -r heard && printf '%s\n' "$heard" >> heard || exit 0 ;;
    'until '*) until [ -e "${line#until }" ]; do sleep 0.02; done ;;
    *) printf '%s\n' "$line" ;;
  esac
done 3< "$1"
cat >> heard
