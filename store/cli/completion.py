"""Shell completion. Click finds the candidates, but its own scripts mangle `--option=value`."""

import os

from click import shell_completion

# Each sends the line up to the cursor, and reads back candidates, or / to complete a file's name.
SCRIPTS = {
    "bash": r"""_ngramstore() {
    local word help
    while IFS=$'\t' read -r word help; do
        case $word in /) compopt -o default ;; ?*) COMPREPLY+=("$word") ;; esac
    done < <(_NGRAMSTORE_COMPLETE=line_complete TYPED=${COMP_LINE:0:COMP_POINT} ngramstore)
}
complete -F _ngramstore ngramstore""",
    "zsh": r"""_ngramstore() {
    local reply=$(_NGRAMSTORE_COMPLETE=line_complete TYPED="${words[1,CURRENT]}" ngramstore)
    local -a found=(${${(f)reply}/$'\t'/:})
    compset -P 1 '--*='
    if [[ $reply == / ]]; then _files; else _describe value found; fi
}
compdef _ngramstore ngramstore""",
    "fish": r"""function __ngramstore_ask
    set -lx TYPED (commandline -cp)
    set -g __ngramstore_reply (_NGRAMSTORE_COMPLETE=line_complete ngramstore)
    set -g __ngramstore_option (string match -r -- '^--[^=]*=|' (commandline -ct))
    test "$__ngramstore_reply" != /
end
complete -c ngramstore -n __ngramstore_ask -f -a '"$__ngramstore_option"$__ngramstore_reply'""",
}


@shell_completion.add_completion_class
class _FromLine(shell_completion.ShellComplete):
    name = "line"

    def get_completion_args(self) -> tuple[list[str], str]:
        # The mark makes an empty last word of a line that ends in a space.
        *words, last = shell_completion.split_arg_string(os.environ["TYPED"] + "\0")
        return words[1:], last[:-1]

    def format_completion(self, item: shell_completion.CompletionItem) -> str:
        return f"{item.value}\t{item.help or ''}".strip() if item.type == "plain" else "/"
