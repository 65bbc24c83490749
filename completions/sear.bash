# shellcheck shell=bash
# The program lists its own commands and options, so this file never falls behind it.

_sear() {
    local word=${COMP_WORDS[COMP_CWORD]} program=${COMP_WORDS[0]} choices=
    if ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then
        choices=$("$program" --list-cmds 2>/dev/null)
    elif [[ $word == -* ]]; then
        choices=$("$program" "${COMP_WORDS[1]}" --list-opts 2>/dev/null)
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -o bashdefault -F _sear sear
