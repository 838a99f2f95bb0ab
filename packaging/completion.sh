# shellcheck shell=bash
# Bash completion for adgen. Commands, options and their values come from the program's --help.

_adgen() {
  local program=${1/#\~/$HOME} word=$2 previous=$3 help commands='' entry words='' kind=file
  if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi # Bash splits --device=cpu in three
  help=$("$program" --help 2>/dev/null) || return
  commands=$(sed -n '/^Subcommands:/,/^$/s/^  \([a-z][^ ]*\).*/\1/p' <<<"$help")
  if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
    help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
  fi

  # What the help says after the previous word, if that is an option that takes a value.
  entry=$(awk -v option="$previous" '/^  -/ && index("," $1 ",", "," option ",") && /^  [^ ]+ [^ ]/ { print $2 }' <<<"$help")
  if [[ $entry =~ \{(.*)\} ]]; then
    kind=word words=${BASH_REMATCH[1]//,/ }
  elif [[ $entry =~ ^[a-z]+(\|[a-z]+)+ ]]; then
    kind=word words=${BASH_REMATCH[0]//|/ }
  elif [[ $entry == *DIR* ]]; then
    kind=directory
  elif [[ -z $entry && $word == -* ]]; then
    kind=word words=$(awk '/^  -/ { sub(/\{.*/, "", $1); gsub(/,/, " ", $1); print $1 }' <<<"$help")
  elif ((COMP_CWORD == 1)); then
    words=$commands
  fi

  mapfile -t COMPREPLY < <(
    compgen -W "$words" -- "$word" || true
    [[ $kind == word ]] || compgen -A "$kind" -- "$word"
  )
}

complete -o filenames -F _adgen adgen
