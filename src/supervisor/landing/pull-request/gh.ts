import * as z from 'zod';
import { parseJson } from '../../../host/files/files.ts';
import { type CommandResult, type RunOptions, runCommand } from '../../../host/process/run.ts';
import { oneLine } from '../../../host/text/text.ts';
import { Escalation } from '../../run.ts';
import { Outage, REQUEST_TIMEOUT_MS } from './patience.ts';

/** GitHub understood the request, and said no. */
export class Declined extends Escalation {
  constructor(
    readonly status: number,
    readonly said: string,
    request: string,
  ) {
    super('environment', `GitHub declined ${request}`, `${said}\nSee what your login may do: gh auth status`);
  }
}

/** For `catch`: undefined if GitHub declines, as it does what a plan, a server or a token does not have. */
export function unlessDeclined(error: unknown): undefined {
  if (!(error instanceof Declined)) throw error;
}

/** Without the operator's settings that would colour gh's JSON or mix other text into it. */
const PLAIN_OUTPUT = {
  GH_PROMPT_DISABLED: '1',
  GH_NO_UPDATE_NOTIFIER: '1',
  GH_FORCE_TTY: undefined,
  CLICOLOR_FORCE: undefined,
  GH_DEBUG: undefined,
  DEBUG: undefined,
};
const NEEDS_LOGIN = 4;
const NOT_INSTALLED = 127;
/** Later versions of gh print no coloured log without this flag, and earlier ones do not know it. */
const ALLOW_ESCAPES = '--allow-escape-sequences';

const fault = z.union([
  z.object({ message: z.string() }).transform(({ message }) => message),
  z.object({ field: z.string(), code: z.string() }).transform(({ field, code }) => `${field}: ${code}`),
]);
const complaint = z.object({ errors: z.array(fault) });

/** GitHub's API through `gh api`, which brings the operator's login, host and choice of repository. */
export class Gh {
  constructor(
    readonly cwd: string,
    readonly signal: AbortSignal,
  ) {}

  async get<T>(path: string, schema: z.ZodType<T>): Promise<T> {
    return parse(path, await this.#json(`GET ${path}`, [path]), schema);
  }

  /** Every page of a list. `--jq .` puts each on a line of its own. */
  async pages<T>(path: string, schema: z.ZodType<T>, filter: Record<string, string> = {}): Promise<T[]> {
    const query = new URLSearchParams({ ...filter, per_page: '100' });
    const lines = await this.#json(`GET ${path}`, [`${path}?${query}`, '--paginate', '--jq', '.']);
    return lines
      .trim()
      .split('\n')
      .map((line) => parse(path, line, schema));
  }

  async send<T>(method: string, path: string, body: object, schema: z.ZodType<T>): Promise<T> {
    const args = [path, '--method', method, '--input', '-'];
    return parse(path, await this.#json(`${method} ${path}`, args, JSON.stringify(body)), schema);
  }

  async graphql<T>(query: string, variables: object, schema: z.ZodType<T>): Promise<T> {
    return (await this.send('POST', 'graphql', { query, variables }, z.object({ data: schema }))).data;
  }

  /** The end of a text of any size, or undefined if it cannot be had. */
  async tail(path: string): Promise<string | undefined> {
    let result = await this.#run([path]);
    if (!result.passed && result.output.includes(ALLOW_ESCAPES)) result = await this.#run([path, ALLOW_ESCAPES]);
    return result.passed ? result.output : undefined;
  }

  async #json(request: string, args: string[], input?: string): Promise<string> {
    const result = await this.#run(args, { input, captureStdout: true });
    if (result.passed) return result.stdout;
    throw failureOf(request, result);
  }

  #run(args: string[], options: Partial<RunOptions> = {}): Promise<CommandResult> {
    const { cwd, signal } = this;
    const settings = { cwd, signal, env: PLAIN_OUTPUT, timeoutMs: REQUEST_TIMEOUT_MS };
    return runCommand(['gh', 'api', ...args], { ...settings, ...options });
  }
}

function parse<T>(path: string, text: string, schema: z.ZodType<T>): T {
  const value = schema.safeParse(parseJson(text)).data;
  if (value === undefined) throw new Outage(`GitHub's answer to ${path} cannot be read`, oneLine(text, 400));
  return value;
}

function failureOf(request: string, { exitCode, output, stdout, timedOut }: CommandResult): Escalation {
  const reasons = complaint.safeParse(parseJson(stdout)).data?.errors ?? [];
  const said = timedOut
    ? 'It timed out.'
    : oneLine([...new Set([output.replace(/^gh: /, '').trim(), ...reasons])].join(' '), 600);
  const status = Number(/\bHTTP (\d{3})\b/.exec(output)?.[1] ?? 0);
  if (exitCode === NOT_INSTALLED) {
    const advice = 'Install it (https://cli.github.com), then type: gh auth login';
    return new Escalation('environment', 'a pull request needs gh, which is not on PATH', advice);
  }
  if (exitCode === NEEDS_LOGIN || status === 401)
    return new Escalation('environment', 'gh is not logged in, or its token was refused', 'Type: gh auth login');
  if (output.includes('unable to expand placeholder')) {
    const advice = `${said}\nName it: gh repo set-default, or export GH_REPO=<owner>/<name>`;
    return new Escalation('environment', 'gh cannot tell which GitHub repository this is', advice);
  }
  // GraphQL says no with a status of 200.
  const answered = status >= 400 || reasons.length > 0;
  const passing =
    !answered || status >= 500 || status === 408 || status === 429 || /rate limit|something went wrong/i.test(said);
  return passing ? new Outage(`GitHub did not answer ${request}`, said) : new Declined(status, said, request);
}
