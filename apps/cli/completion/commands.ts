import { Argument, type Command } from 'commander';
import { print } from '../output.js';

/** Each asks `stemma __complete WORDS…`, and completes file names itself if told `:files`. */
const SCRIPTS = {
  bash: String.raw`_stemma() {
  local line words typed
  # COMP_WORDS is also split at @, = and :, which refs hold.
  typed=${'$'}{COMP_LINE:0:COMP_POINT}
  read -ra words <<< "$typed"
  [[ $typed == *' ' ]] && words+=('')
  local word=${'$'}{words[${'$'}{#words[@]}-1]}
  local kept=${'$'}{word%"$2"}
  COMPREPLY=()
  while IFS=$'\t' read -r line _; do
    if [[ $line == :files ]]; then compopt -o default 2>/dev/null
    else COMPREPLY+=("${'$'}{line#"$kept"}"); fi
  done < <(stemma __complete "${'$'}{words[@]:1}" 2>/dev/null)
  [[ ${'$'}{COMPREPLY[0]} == */ ]] && compopt -o nospace 2>/dev/null
  return 0
}
complete -F _stemma stemma`,
  zsh: String.raw`#compdef stemma
_stemma() {
  local line
  local -a whole partial
  for line in "${'$'}{(@f)$(stemma __complete "${'$'}{(@)words[2,CURRENT]}" 2>/dev/null)}"; do
    case $line in
      '') ;;
      :files) _files ;;
      */) partial+=("$line") ;;
      *) whole+=("${'$'}{${'$'}{line//:/\\:}/$'\t'/:}") ;;
    esac
  done
  _describe stemma whole
  compadd -S '' -a partial
}
if [[ $funcstack[1] == _stemma ]]; then _stemma; else compdef _stemma stemma; fi`,
  fish: String.raw`function __stemma_complete
    set -l words (commandline -opc)
    set -e words[1]
    set -l word (commandline -ct)
    for line in (stemma __complete $words "$word" 2>/dev/null)
        if test "$line" = :files
            __fish_complete_path "$word"
        else
            printf '%s\n' $line
        end
    end
end
complete -c stemma -f -a '(__stemma_complete)'`,
};

export function addCompletionCommand(program: Command): void {
  program
    .command('completion')
    .description('Print the script that completes commands, flags and names in a shell')
    .addArgument(new Argument('<shell>', 'your shell').choices(Object.keys(SCRIPTS)))
    .action((shell: keyof typeof SCRIPTS, _options: unknown, command: Command) => {
      print(command, { shell, script: SCRIPTS[shell] }, () => SCRIPTS[shell].split('\n'));
    });
}
