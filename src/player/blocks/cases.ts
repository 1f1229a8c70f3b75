// The regression corpus of the built-in blocks. It is part of the program so that `cplat block test` can prove a worker.
import type { WrittenCase } from './case-format.ts';

type Exchange = NonNullable<WrittenCase['http']>[number];

const url = '${{ server }}';
const ISSUES = 'GET /repos/o/r/issues?per_page=100';
const issues = { url, path: '/repos/o/r/issues' };
const listOf = (items: unknown[], truncated = false): object => ({ items, count: items.length, truncated });

function modelAnswer(text: string, reason: string, contains: string[] = []): Exchange {
  const events = [
    { type: 'message_start', message: { role: 'assistant', content: [], usage: {} } },
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text } },
    { type: 'message_delta', delta: { stop_reason: reason }, usage: {} },
    { type: 'message_stop' },
  ];
  const body = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
  return { request: 'POST /v1/messages', contains, headers: { 'content-type': 'text/event-stream' }, body };
}

/** A repository with one commit, whose README says hello, as `git pack-objects` wrote it. */
const COMMIT = '565171d5a4d2568b9b28656edc252bcdbfc2997a';
const PACK =
  'UEFDSwAAAAIAAAADkgp4nJXLUQrCMAyA4feeIu+C1LomEUS8wc4Q0wwL7TZGlB1f8Qb+L9/T75sZUBlkQJSJkxbkTMpZY7pgyZrOkyLrQ5gpyMufywa6NnG4/rjbLn1tdqzzW1otNzgRUkoZY4RD/BZ06b26299jGGcLH/+qMTuiAnicMzQwMDMxUQhydXTxdWU4x2imysy94vZKtu9h0+rnzVk8xc0LAKaFC8s2eJzLSM3JyecCAAhLAh+V1kxVLh6K16KOTm754s+EjQOqsg==';
const REFS = 'GET /o/r/info/refs?service=git-upload-pack';

/** Git's wire format: each line after its length, and null for the end of a section. */
function gitReply(request: string, kind: string, lines: (string | null)[]): Exchange {
  const packets = lines.map((line) =>
    line === null ? '0000' : (line.length + 4).toString(16).padStart(4, '0') + line,
  );
  return {
    request,
    headers: { 'content-type': `application/x-git-upload-pack-${kind}` },
    base64: btoa(packets.join('')),
  };
}

const gitGreeting = [
  gitReply(REFS, 'advertisement', ['version 2\n', 'ls-refs\n', 'fetch=shallow\n', null]),
  gitReply('POST /o/r/git-upload-pack', 'result', [`${COMMIT} refs/heads/main\n`, null]),
];

export const BUILT_IN_CASES: Record<string, Record<string, WrittenCase>> = {
  'run-command': {
    'both-streams': {
      input: { run: ['sh', '-c', 'echo out; echo err > /dev/stderr; echo out; exit 3'] },
      output: { exitCode: 3, ok: false, output: 'out\nerr\nout\n' },
    },
    'no-shell': { input: { run: ['echo', '$HOME; *', 7] }, output: { exitCode: 0, ok: true, output: '$HOME; * 7\n' } },
    'folder-and-input': {
      input: { run: ['sh', '-c', 'cat a - > $TO'], cwd: 'd', env: { TO: 'b' }, stdin: 'two' },
      files: { 'd/a': 'one ' },
      outputContains: { ok: true },
      writes: { 'd/b': 'one two' },
    },
    'leaves-a-server': { input: { run: ['sh', '-c', 'sleep 600 & echo up'] }, outputContains: { output: 'up' } },
    'not-found': { input: { run: ['./absent'] }, outputContains: { exitCode: 127, output: 'absent' } },
    'folder-outside': { input: { run: ['true'], cwd: '..' }, error: 'leaves the workspace' },
  },
  'file-template': {
    values: {
      input: { template: '{{who.name}} has {{ n }}: {{tags}}', values: { who: { name: 'Zoë' }, n: 0, tags: ['a'] } },
      output: { text: 'Zoë has 0: ["a"]' },
    },
    'values-stay-text': {
      input: { template: '{{a}}', values: { a: '{{b}} $& <i>', b: 'no' } },
      output: { text: '{{b}} $& <i>' },
    },
    sections: {
      input: {
        template: '{{#rows}}\n- {{n}}{{unit}}\n{{/rows}}\n{{^none}}empty{{/none}}',
        values: { rows: [{ n: 1 }, { n: 2 }], unit: 'kg', none: [] },
      },
      output: { text: '- 1kg\n- 2kg\nempty' },
    },
    'missing-value': { input: { template: '{{constructor}}' }, error: 'which is not in "values"' },
    'open-section': { input: { template: '{{#a}}' }, error: 'Unclosed section "a"' },
    'other-tags': {
      input: { template: '{{! unseen }}{{{a}}} {{&a}} {{=<% %>=}}{{a}} <%a%>', values: { a: '<i>' } },
      output: { text: '<i> <i> {{a}} <i>' },
    },
    writes: { input: { template: 'hi', path: 'out/a.md' }, output: { text: 'hi' }, writes: { 'out/a.md': 'hi' } },
    'path-outside': { input: { template: 'hi', path: '../a.md' }, error: 'leaves the workspace' },
  },
  'model-call': {
    answer: {
      input: { prompt: 'Say hi', system: 'Be brief', model: 'm' },
      http: [modelAnswer('hi', 'end_turn', ['"system":"Be brief"', '"content":"Say hi"', '"model":"m"'])],
      output: { text: 'hi' },
    },
    'cut-off': { input: { prompt: 'Go on' }, http: [modelAnswer('and', 'max_tokens')], error: 'raise maxTokens' },
    overloaded: {
      input: { prompt: 'Say hi' },
      http: [
        { request: 'POST /v1/messages', status: 529, headers: { 'retry-after-ms': '1' } },
        modelAnswer('hi', 'end_turn'),
      ],
      output: { text: 'hi' },
    },
    'no-tools': { input: { prompt: 'Say hi', tools: [] }, error: 'tools' },
  },
  'gh-query': {
    pages: {
      input: { ...issues, query: { state: 'open' }, fields: ['number'] },
      credentials: { GITHUB_TOKEN: 'made-up-token' },
      http: [
        {
          request: `${ISSUES}&state=open`,
          contains: ['authorization: Bearer made-up-token'],
          headers: { link: `<${url}/p3>; rel="last", <${url}/p2>; rel="next"` },
          body: [{ number: 1, title: 'a' }],
        },
        { request: 'GET /p2', body: [{ number: 2, title: 'b' }] },
      ],
      output: listOf([{ number: 1 }, { number: 2 }]),
    },
    'nested-fields': {
      input: { ...issues, fields: ['user.login', 'milestone.title'] },
      http: [{ request: ISSUES, contains: ['User-Agent: cplat'], body: [{ user: { login: 'a' }, milestone: null }] }],
      output: listOf([{ 'user.login': 'a', 'milestone.title': null }]),
    },
    limit: {
      input: { url, path: 'search/issues', limit: 1 },
      http: [
        {
          request: 'GET /search/issues?per_page=1',
          headers: { link: `<${url}/p2>; rel="next"` },
          body: { total_count: 2, items: [1] },
        },
      ],
      output: listOf([1], true),
    },
    'one-object': {
      input: issues,
      http: [{ request: ISSUES, body: { topics: [] } }],
      output: listOf([{ topics: [] }]),
    },
    'rate-limit': {
      input: issues,
      http: [
        { request: ISSUES, status: 403, headers: { 'retry-after': '0' } },
        { request: ISSUES, body: [] },
      ],
      output: listOf([]),
    },
    'rate-limit-too-long': {
      input: issues,
      http: [
        { request: ISSUES, status: 403, headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '99999999999' } },
      ],
      error: 'would outlast the timeout',
    },
    renamed: {
      input: issues,
      http: [
        { request: ISSUES, status: 301, headers: { location: '/repositories/7/issues' } },
        { request: 'GET /repositories/7/issues', body: [] },
      ],
      output: listOf([]),
    },
    'next-page-elsewhere': {
      input: issues,
      http: [{ request: ISSUES, headers: { link: '<https://elsewhere.invalid/p2>; rel="next"' }, body: [] }],
      error: 'where the token must not go',
    },
    'not-found': {
      input: issues,
      http: [{ request: ISSUES, status: 404, body: { message: 'Not Found' } }],
      error: '404: Not Found',
    },
  },
  'clone-repo': {
    branch: {
      input: { url, repo: 'o/r', ref: 'main' },
      http: [
        ...gitGreeting,
        gitReply('POST /o/r/git-upload-pack', 'result', ['packfile\n', `\x01${atob(PACK)}`, null]),
      ],
      output: { commit: COMMIT, path: 'repo' },
      writes: { 'repo/README': 'hello\n' },
    },
    'unknown-ref': { input: { url, repo: 'o/r', ref: 'nope' }, http: gitGreeting, error: 'nope' },
    'ref-as-option': { input: { url, repo: 'o/r', ref: '--upload-pack=x' }, error: "does not fit the block's schema" },
    occupied: { input: { url, repo: 'o/r' }, files: { 'repo/a': '' }, error: 'is not empty' },
  },
  'warp-add': {
    item: {
      input: { url, title: 'Digest', tags: ['nightly'] },
      credentials: { WARP_TOKEN: 'made-up-token' },
      http: [
        {
          request: 'POST /api/v1/items',
          contains: ['authorization: Bearer made-up-token', '{"title":"Digest","tags":["nightly"]}'],
          status: 201,
          body: { id: 7 },
        },
      ],
      output: { item: { id: 7 } },
    },
    'sent-once': {
      input: { url, title: 'Digest' },
      http: [{ request: 'POST /api/v1/items', status: 503 }],
      error: '503',
    },
    'token-echoed': {
      input: { url, title: 'Digest' },
      credentials: { WARP_TOKEN: 'made-up-token' },
      http: [{ request: 'POST /api/v1/items', status: 401, body: 'bad token made-up-token' }],
      error: 'bad token [redacted]',
    },
  },
};
