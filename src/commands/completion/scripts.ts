// Each script hands the words so far to `svcat __complete`, and evaluates nothing that comes back.

const bash = `_svcat() {
  local line=\${COMP_LINE:0:COMP_POINT} words index reply typed
  read -ra words <<<"$line"
  [[ $line == *[[:space:]] ]] && words+=("")
  for index in "\${!words[@]}"; do words[index]=\${words[index]/#\\~/$HOME}; done
  # bash replaces only what follows the last colon or equals sign.
  typed=\${words[\${#words[@]} - 1]}
  [[ $typed == -*=* ]] && typed=\${typed#*=}
  typed=\${typed%"\${typed##*[:=]}"}
  COMPREPLY=()
  while IFS=$'\\t' read -r reply _; do
    case $reply in
      :0) ;;
      :4) compopt +o default ;;
      :6) compopt +o default -o nospace ;;
      *) COMPREPLY+=("\${reply#"$typed"}") ;;
    esac
  done < <("\${words[0]}" __complete "\${words[@]:1}") 2>/dev/null
} 2>/dev/null
complete -o default -F _svcat svcat
`;

const zsh = `#compdef svcat
_svcat() {
  local -a typed replies suffix
  typed=("\${(@Q)words[1,CURRENT]}")
  typed=("\${(@)typed/#\\~/$HOME}")
  replies=("\${(@f)$("\${typed[@]:0:1}" __complete "\${typed[@]:1}" 2>/dev/null)}")
  [[ $PREFIX == -*=* ]] && compset -P 1 '*='
  case $replies[-1] in
    :0) _files; return ;;
    :6) suffix=(-S '') ;;
  esac
  replies=("\${(@)replies[1,-2]//:/\\\\:}")
  replies=("\${(@)replies/$'\\t'/:}")
  _describe svcat replies "\${suffix[@]}"
}
if [[ $funcstack[1] == _svcat ]]; then _svcat "$@"; else compdef _svcat svcat; fi
`;

const fish = `function __svcat_complete
    set -l words (commandline -opc | string replace -r '^~' $HOME)
    set -l current (commandline -ct)
    set -l flag (string match -r -- '^-[^=]*=' "$current")
    set -l program $words[1]
    set -e words[1]
    set -l replies ($program __complete $words "$current" 2>/dev/null)
    if test "$replies[-1]" = :0
        __fish_complete_path "$current"
    else
        string match -v -- ':*' $replies | string replace -r -- '^' "$flag"
    end
end
complete -c svcat -f -a '(__svcat_complete)'
`;

export const scripts = { bash, zsh, fish };
