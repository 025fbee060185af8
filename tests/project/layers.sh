#!/usr/bin/env bash
# Each folder of src/ includes only itself and the layers before it. Those that are libraries of
# their own have only the first two beneath them, and their public headers are theirs alone.
# usage: layers.sh SRC LAYER...
set -euo pipefail

cd "$1"
shift
layers=" $* "
libraries=" io remote "
beneath_libraries=" $1 $2 "
status=0

complain() {
  echo "$1" >&2
  status=1
}

# may_include LAYER DELIMITER PATH, with `allowed` set for that layer.
may_include() {
  local folder=${3%%/*} topic=${3#noh/}
  topic=${topic%%[./]*}
  if [[ /$3 == */../* || /$3 == */./* ]]; then
    return 1
  elif [[ $folder == noh ]]; then
    [[ $libraries != *" $topic "* || $topic == "$1" ]]
  elif [[ $2 == '"' || $layers == *" $folder "* ]]; then
    [[ $allowed == *" $folder "* ]]
  fi
}

for entry in *; do
  if [[ $layers != *" $entry "* && -n $(find "$entry" -type f) ]]; then
    complain "src/$entry is not among the layers in cmake/library.cmake"
  fi
done

allowed=" "
directive='^[[:space:]]*#[[:space:]]*include'
for layer; do
  [[ $libraries != *" $layer "* ]] || allowed=$beneath_libraries
  allowed+="$layer "
  includes=$(grep -rnE "$directive" "$layer") || complain "src/$layer is missing, or includes nothing"
  while IFS=: read -r file line text; do
    if [[ $text =~ ${directive}[[:space:]]*([\"\<])([^\"\>]+) ]] &&
      may_include "$layer" "${BASH_REMATCH[@]:1}"; then
      continue
    fi
    [[ -z $file ]] || complain "src/$file:$line: $text: it may name only a path under:${allowed% }"
  done <<<"$includes"
done
exit $status
