import { join } from 'node:path';
import { shellQuote } from '../../../host/text/text.ts';
import { type Hook, type HookRequest, INSIDE, shims } from './hook.ts';

// These scripts run on the project's own Node, which may be old, and must never be what fails a gate.

/** Loaded into every Node process of the command. It acts in those that are test runners. */
const PRELOAD = String.raw`
const fs = require('fs'), path = require('path');
const { env, argv, execArgv } = process;
const { only, bail, option } = require('./settings.json');
const dir = path.dirname(__dirname);

/** Starts a report, and takes the hooks out of the tests' environment. */
function enter(runner) {
  env.${INSIDE} = dir;
  env.PATH = (env.PATH || '').split(':').filter((folder) => folder !== path.join(dir, 'bin')).join(':');
  for (const [name, ours] of [['NODE_OPTIONS', option], ['BUN_OPTIONS', / --reporter=junit "--reporter-outfile=.*bun\.local"$/]]) {
    env[name] = (env[name] || '').replace(ours, '').trim();
    if (!env[name]) delete env[name];
  }
  const report = path.join(dir, runner + '.' + process.pid + '-' + process.hrtime.bigint());
  fs.writeFileSync(report, '');
  return report;
}

const given = (args, flag) => args.filter((arg) => arg === flag || arg.startsWith(flag + '=')).length;
const add = (...args) => argv.splice(argv.includes('--') ? argv.indexOf('--') : argv.length, 0, ...args);

// Node has read its options by now, so it is started again with one more reporter.
function nodeTest() {
  const report = enter('node-test');
  const options = [...(env.NODE_OPTIONS || '').split(' '), ...execArgv];
  const reporters = [];
  if (!given(options, '--test-reporter')) reporters.push('--test-reporter=spec');
  if (!given(options, '--test-reporter-destination')) reporters.push('--test-reporter-destination=stdout');
  reporters.push('--test-reporter=' + require('url').pathToFileURL(path.join(__dirname, 'node-test.cjs')));
  reporters.push('--test-reporter-destination=' + report);
  let files = argv.slice(1);
  if (only && execArgv.includes('--test')) {
    const within = (file, glob) => (file + '/').startsWith(glob + '/') || !path.matchesGlob || path.matchesGlob(file, glob);
    files = only.filter((file) => (argv[1] ? argv.slice(1) : ['.']).some((glob) => within(file, path.resolve(glob))));
    if (files.length === 0) return fs.writeFileSync(report, '"end"\n'), process.exit(0);
  }
  const args = [...execArgv, ...reporters, ...files];
  const { status, signal } = require('child_process').spawnSync(process.execPath, args, { stdio: 'inherit' });
  if (signal) process.kill(process.pid, signal);
  process.exit(status ?? 1);
}

function vitest() {
  globalThis.cplatReport = enter('vitest');
  if (!given(argv, '--reporter')) add('--reporter=default');
  add('--reporter=' + path.join(__dirname, 'vitest.mjs'));
  if (bail && !given(argv, '--bail')) add('--bail=1');
  if (only) add(...(given(argv, '--passWithNoTests') ? [] : ['--passWithNoTests=true']), ...only);
}

function jest() {
  const report = enter('jest');
  const theirs = /\0--outputFile[=\0]([^\0]+)/.exec(argv.join('\0'));
  if (theirs) process.on('exit', () => fs.existsSync(theirs[1]) && fs.copyFileSync(theirs[1], report));
  else if (!given(argv, '--json')) add('--json', '--outputFile=' + report);
  else fs.rmSync(report);
  if (only) add('--passWithNoTests=true', ...only.map((file) => file.replace(/[^\w/]/g, '\\$&')));
}

// A listener, since a reporter would take the place of the project's own.
function mocha(main) {
  const loaded = require(path.resolve(main, main.includes('/lib/cli/') ? '../../..' : '../..'));
  const { prototype } = (loaded.Runner ? loaded : loaded.default).Runner;
  const { emit } = prototype;
  const { describe } = require('./error.cjs');
  let report, runner;
  const write = (line) => fs.appendFileSync(report, JSON.stringify(line) + '\n');
  prototype.emit = function (event, test, error) {
    if (event === 'start' && !runner) {
      (runner = this), (report = enter('mocha'));
      if (only) this.suite.suites = this.suite.suites.filter(({ file }) => only.includes(file));
    }
    const status = this === runner && { pass: 'passed', fail: 'failed', pending: 'skipped' }[event];
    if (status && test.type === 'hook') write({ file: test.file, broken: describe(error) });
    else if (status) write({ name: test.titlePath().join(' > '), file: test.file, status, error: describe(error) });
    if (status === 'failed' && bail) this.abort();
    if (this === runner && event === 'end') write('end');
    return emit.apply(this, arguments);
  };
}

function start() {
  if (env.${INSIDE} === dir || env.NODE_TEST_CONTEXT || !require('worker_threads').isMainThread) return;
  if (argv.slice(2).some((arg) => /^(--version|--help|-h|--listTests|--showConfig|--clearCache)$/.test(arg))) return;
  if (execArgv.includes('--test')) return nodeTest();
  const main = fs.realpathSync(require.resolve(argv[1]));
  if (/\/vitest\/vitest\.mjs$/.test(main)) return /^(list|bench|init)$/.test(argv[2]) || vitest();
  if (/\/jest(-cli)?\/bin\/jest\.js$|\/react-scripts\/scripts\/test\.js$/.test(main)) return jest();
  if (/\/mocha\/(bin\/_?mocha|lib\/cli\/cli)(\.c?js)?$/.test(main)) return mocha(main);
  if (main.includes('/node_modules/') || process.send) return;
  const text = fs.readFileSync(main, 'utf8');
  // A script that calls run() is a runner with reporters of its own.
  if (/(from|require\()\s*['"]node:test['"]/.test(text) && !/node:test\/reporters|\brun\(\{/.test(text)) nodeTest();
}

try { start(); } catch {}
`;

const ERROR = `
exports.describe = (error) =>
  error ? ((error.code === 'ERR_ASSERTION' ? 'AssertionError' : error.name) + ': ' + (error.message ?? error)).slice(0, 500) : undefined;
`;

const NODE_TEST_REPORTER = String.raw`
const { resolve } = require('path'), { fileURLToPath } = require('url');
const { describe } = require('./error.cjs');
module.exports = async function* (events) {
  const titles = [], files = [], stderr = {};
  for await (const { type, data } of events) {
    const file = data?.file?.startsWith('file:') ? fileURLToPath(data.file) : data?.file;
    if (type === 'test:stderr' && /^\w*Error\b/.test(data.message)) stderr[resolve(file)] ??= data.message.slice(0, 500);
    if (type === 'test:start') (titles[data.nesting] = data.name), (files[data.nesting] = file);
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    const failure = data.details?.error, error = describe(failure?.cause instanceof Object ? failure.cause : failure);
    // Node counts a file with no tests as a test, and one that exits 0 as a pass.
    const whole = data.nesting === 0 && resolve(data.name) === file;
    let line;
    if (!whole && data.details?.type !== 'suite') {
      const status = data.skip || data.todo ? 'skipped' : failure ? 'failed' : 'passed';
      line = { name: [...titles.slice(0, data.nesting), data.name].join(' > '), file: data.entryFile ?? files[0] ?? file, status, error };
    } else if (failure && failure.failureType !== 'subtestsFailed') line = { file, broken: (whole && stderr[file]) || error };
    if (line) yield JSON.stringify(line) + '\n';
  }
  yield '"end"\n';
};
`;

const VITEST_REPORTER = String.raw`
import { writeFileSync } from 'node:fs';
const describe = (error) => error && (error.name + ': ' + error.message).slice(0, 500);
function lines(task, file, titles) {
  const error = describe(task.result?.errors?.[0]);
  if (!task.tasks) {
    const status = { pass: 'passed', fail: 'failed' }[task.result?.state] ?? 'skipped';
    return [{ name: titles.join(' > '), file, status, error }];
  }
  return [...(error ? [{ file, broken: error }] : []), ...task.tasks.flatMap((inner) => lines(inner, file, [...titles, inner.name]))];
}
export default class {
  // Vitest 3 and later call this; earlier ones call onFinished.
  onTestRunEnd(modules, errors) { this.onFinished(modules.map(({ task }) => task), errors); }
  onFinished(files = [], errors = []) {
    const all = files.flatMap((file) => lines(file, file.filepath, file.projectName ? [file.projectName] : []));
    const stray = errors.map((error) => ({ broken: describe(error) }));
    writeFileSync(globalThis.cplatReport, [...all, ...stray, 'end'].map((line) => JSON.stringify(line) + '\n').join(''));
  }
}
`;

export function nodeHook(request: HookRequest): Hook {
  const { dir, env, only, bail } = request;
  const option = `--require ${JSON.stringify(join(dir, 'node/preload.cjs'))}`;
  // Scripts often set NODE_OPTIONS outright, so the shim puts the option back.
  const restore = `option=${shellQuote(option)}
case $NODE_OPTIONS in *"$option"*) ;; *) export NODE_OPTIONS="$NODE_OPTIONS $option" ;; esac`;
  const shim = shims(['node'], restore, request);
  return {
    files: {
      ...shim.files,
      'node/settings.json': JSON.stringify({ only, bail, option }),
      'node/preload.cjs': PRELOAD,
      'node/error.cjs': ERROR,
      'node/node-test.cjs': NODE_TEST_REPORTER,
      'node/vitest.mjs': VITEST_REPORTER,
    },
    env: { ...shim.env, NODE_OPTIONS: `${env.NODE_OPTIONS ?? ''} ${option}`.trim() },
  };
}
