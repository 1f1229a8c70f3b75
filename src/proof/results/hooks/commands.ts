import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../../../host/files/files.ts';
import { shellQuote } from '../../../host/text/text.ts';
import { GO_TEST } from '../formats/go.ts';
import { type Hook, type HookRequest, shims } from './hook.ts';

/** Runs `command`, keeps its output as the report, shows it through `filter`, and exits as it did. */
function record(runner: string, command: string, filter: string): string {
  return `enter
report=$(mktemp "$dir/${runner}.XXXXXX") status=$(mktemp "$dir/status.XXXXXX")
{ ${command}; echo $? >"$status"; } | tee "$report" | ${filter}
read -r code <"$status" && [ "$code" -lt 128 ] && printf '\\n"end"\\n' >>"$report"
exit "\${code:-1}"`;
}

/** Turns `go test -json` back into what `go test` prints: a test's output is held, and dropped if it passes. */
const GO_AS_TEXT = String.raw`
function field(name) { return match($0, "\"" name "\":\"([^\"\\\\]|\\\\.)*") ? substr($0, RSTART + length(name) + 4, RLENGTH - length(name) - 4) : "" }
!/^\{"/ { print; next }
{
  action = field("Action"); test = field("Test"); key = field("Package") " " test; text = field("Output")
  gsub(/\\\\/, "\001", text); gsub(/\\n/, "\n", text); gsub(/\\t/, "\t", text); gsub(/\\"/, "\"", text)
  gsub(/\\u003c/, "<", text); gsub(/\\u003e/, ">", text); gsub(/\\u0026/, "\\&", text); gsub(/\001/, "\\", text)
  if (test == "" || verbose) { if (verbose || text != "PASS\n") printf "%s", text; next }
  if (text !~ /^=== /) held[key] = held[key] text
  if (action == "pass" || action == "skip") delete held[key]
  if (action == "fail") { printf "%s", held[key]; delete held[key] }
}
END { for (key in held) printf "%s", held[key] }`;

export function goHook(request: HookRequest): Hook {
  const names = (request.only ?? []).flatMap((file) =>
    Array.from(readText(file)?.matchAll(GO_TEST) ?? [], ([, name]) => name),
  );
  const flags = [
    '-json',
    ...(request.bail ? ['-failfast'] : []),
    ...(names.length > 0 ? [shellQuote(`-run=^(${names.join('|')})$`)] : []),
  ];
  const body = `if [ "$1" = test ]; then
shift
show() { awk -v verbose="$verbose" ${shellQuote(GO_AS_TEXT)}; }
verbose=0
case " $* $GOFLAGS " in
  *" -c "* | *" -list"*) exec "$real" test "$@" ;;
  *" -json "* | *" --json "*) show() { cat; } ;;
  *" -v "*) verbose=1 ;;
esac
${record('go', `"$real" test ${flags.join(' ')} "$@"`, 'show')}
fi`;
  return shims(['go'], body, request);
}

export function cargoHook(request: HookRequest): Hook {
  // Quiet output has a dot for each test. Without --no-fail-fast, one failure hides the targets after it.
  const body = `case " $* " in *" --no-run "* | *" --list "*) ;; " test "* | " t "* | " "[+-]*" test "*)
more=${request.bail ? '' : '--no-fail-fast'}
for word; do
  shift
  case $word in -q | --quiet | --no-fail-fast) continue ;; esac
  set -- "$@" "$word"
  case $word in test | t) set -- "$@" $more; more= ;; esac
done
export CARGO_TERM_QUIET=false
${record('cargo', '"$real" "$@" 2>&1', 'cat')}
esac`;
  return shims(['cargo'], body, request);
}

export function bunHook(request: HookRequest): Hook {
  const { dir, checkout, env, bail } = request;
  const body = `if [ "$1" = test ]; then
shift
enter
report=$(mktemp "$dir/bun.XXXXXX") theirs= previous=
for word; do
  case $previous=$word in --reporter-outfile=*) theirs=$word ;; *=--reporter-outfile=*) theirs=\${word#*=} ;; esac
  previous=$word
done
"$real" test ${bail ? '--bail ' : ''}--reporter=junit --reporter-outfile="$report" "$@"
code=$?
[ -f "$theirs" ] && cat "$theirs" >"$report"
[ -s "$report" ] && echo "<!-- cwd: $(pwd -P) -->" >>"$report"
exit $code
fi`;
  const hook = shims(['bun'], body, request);
  // A bun that the project installs comes before the shim on a package script's PATH.
  if (existsSync(join(checkout, 'node_modules/.bin/bun'))) {
    hook.env.BUN_OPTIONS = `${env.BUN_OPTIONS ?? ''} --reporter=junit "--reporter-outfile=${join(dir, 'bun.local')}"`;
  }
  return hook;
}
