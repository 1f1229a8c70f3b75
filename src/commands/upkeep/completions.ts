import { EXIT } from '../../host/errors.ts';
import { print } from '../output.ts';

// Each script hands the words typed so far to `cplat complete`, so none goes stale. With no answer, files are offered.
const SCRIPTS = {
  // bash splits words at colons, so `task:t` is put together again, and the part before the colon is taken off each answer.
  bash: `_cplat() {
  local line=\${COMP_LINE:0:COMP_POINT} words answer
  read -ra words <<<"$line"
  [[ $line == *[[:space:]] ]] && words+=('')
  local word=\${words[\${#words[@]}-1]} before=
  [[ $word == *:* && $COMP_WORDBREAKS == *:* ]] && before=\${word%:*}:
  COMPREPLY=()
  while IFS= read -r answer; do COMPREPLY+=("\${answer#"$before"}"); done < <(cplat complete -- "\${words[@]:1}" 2>/dev/null)
}
complete -o default -F _cplat cplat`,
  zsh: `#compdef cplat
_cplat() {
  local -a answers
  answers=(\${(f)"$(cplat complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( \${#answers} )); then compadd -a answers; else _files; fi
}
if [[ $funcstack[1] == _cplat ]]; then _cplat "$@"; else compdef _cplat cplat; fi`,
  fish: `function __cplat_complete
  set -l word (commandline -ct)
  set -l answers (cplat complete -- (commandline -opc)[2..] "$word" 2>/dev/null)
  if set -q answers[1]; printf '%s\\n' $answers; else; __fish_complete_path "$word"; end
end
complete -c cplat -f -a '(__cplat_complete)'`,
};

export function completions(shell: keyof typeof SCRIPTS): number {
  print(SCRIPTS[shell]);
  return EXIT.done;
}
