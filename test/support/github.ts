// A stand-in for GitHub's API on a Unix socket, over a real bare repository. The real gh talks to it.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import * as shapes from './github-shapes.ts';
import { writeFiles } from './machine.ts';

const HOST = 'github.localhost';
const REPO = 'acme/shop';
const API = `http://api.${HOST}/repos/${REPO}`;
const PAGE = 100;

export const PULL_URL = `http://${HOST}/${REPO}/pull/1`;
/** A check run: `result` is a conclusion, or a status that is not `completed`. */
export const check = (name, result = 'success', log = undefined) => ({ name, result, log });
/** A run of `.github/workflows/<name>.yml`, with the jobs that it has got to. Later ones in a list are newer. */
export const workflow = (name, result, jobs = [], { event = 'pull_request', attempt = 1 } = {}) => ({
  name,
  result,
  jobs,
  event,
  attempt,
});
/** A commit status. */
export const status = (name, result = 'success', description = null) => ({ name, result, description, isStatus: true });

export const failure = (code, message, more) => ({
  code,
  body: { message, documentation_url: 'https://docs.github.com/rest', ...more },
});

/**
 * Gives the rig's repository an `origin`, and its gh a login. The test steers through the result: `ci(sha)` lists a
 * commit's checks, and `intercept(request, answer)` may replace, precede or follow any answer.
 */
export async function startGitHub(rig, settings = {}) {
  const bare = join(rig.root, 'remote.git');
  const git = (...args) =>
    execFileSync('git', ['-C', bare, ...args], { env: rig.env, encoding: 'utf8', stdio: 'pipe' }).trim();
  const tip = (branch) => git('for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`);
  const jobs = [];
  const forks = new Map();
  const hub = {
    bare,
    git,
    tip,
    pulls: [],
    requests: [],
    repository: { allow_merge_commit: true, allow_squash_merge: true, allow_rebase_merge: true },
    mergeableState: 'clean',
    /** The checks that branch protection demands, the rules of rulesets, and the workflows that are turned off. */
    required: [],
    rules: [],
    disabled: [],
    /** With a merge queue, the numbers of the pull requests in it. */
    queue: undefined,
    /** By number, and the permission of each login. */
    issues: {},
    permissions: {},
    ci: () => [check('test')],
    intercept: (_request, answer) => answer(),
    /** The REST requests of one method. */
    sent: (method) => hub.requests.filter((request) => request.method === method && request.path !== '/graphql'),
    ...settings,

    /** Makes the fork `<owner>/shop`. Its branches are `<owner>/<branch>` here. */
    fork(owner) {
      const path = join(rig.root, `${owner}.git`);
      forks.set(owner, path);
      rig.sh(`git clone -q --bare ${bare} ${path}
        git config url.${bare}.insteadOf http://${HOST}/${REPO}; git config url.${path}.insteadOf http://${HOST}/${owner}/shop
        git remote set-url origin http://${HOST}/${owner}/shop; git remote add upstream http://${HOST}/${REPO}`);
      return path;
    },

    open({ head: label, base, title = 'By hand', body = null }) {
      const number = hub.pulls.length + 1;
      const [ref, owner = 'acme'] = label.split(':').reverse();
      const head = owner === 'acme' ? ref : `${owner}/${ref}`;
      hub.pulls.push({ number, state: 'open', head, owner, ref, base, title, body, sha: tip(head), mergedAt: null });
      return hub.pulls.at(-1);
    },

    merge(pull, method = 'merge') {
      const [base, head] = [tip(pull.base), tip(pull.head)];
      const parents = ['-p', base, ...(method === 'merge' ? ['-p', head] : [])];
      const commit = git('commit-tree', git('merge-tree', '--write-tree', base, head), ...parents, '-m', pull.title);
      git('update-ref', `refs/heads/${pull.base}`, commit);
      Object.assign(pull, { state: 'closed', sha: head, mergedAt: new Date().toISOString() });
      return commit;
    },

    /** A colleague commits on a branch of the remote. */
    pushes(branch, script, from = branch) {
      const clone = join(rig.root, 'colleague');
      rig.sh(`rm -rf ${clone}; git clone -q -b ${from} ${bare} ${clone}; cd ${clone}\n${script}
        git add -A; git commit -q -m "From a colleague"; git push -q -f origin HEAD:refs/heads/${branch}`);
      return tip(branch);
    },
  };

  const simplePull = ({ number, state, title, body, head, ref, base, sha, mergedAt }) =>
    shapes.pullShape({
      ...{ number, state, title, body, merged_at: mergedAt },
      html_url: `http://${HOST}/${REPO}/pull/${number}`,
      head: shapes.branchShape(ref, state === 'open' ? tip(head) : sha),
      base: shapes.branchShape(base, rig.firstCommit),
    });
  const fullPull = (pull) =>
    shapes.pullDetails({ ...simplePull(pull), merged: pull.mergedAt !== null, mergeable_state: hub.mergeableState });

  const progress = (result) =>
    ['queued', 'in_progress'].includes(result)
      ? { status: result, conclusion: null }
      : { status: 'completed', conclusion: result };

  function checkRun(sha, { name, result, log }, suite) {
    const id = jobs.push(log);
    return shapes.checkRunShape({
      ...{ id, name, head_sha: sha, check_suite: { id: suite }, ...progress(result) },
      html_url: `http://${HOST}/${REPO}/actions/runs/1/job/${id}`,
    });
  }

  function graphql({ query, variables }) {
    const pull = hub.pulls[(variables.number ?? Number(variables.id.slice(3))) - 1];
    const refusal = (message) => ({ body: { data: null, errors: [{ type: 'UNPROCESSABLE', message }] } });
    if (!query.includes('enqueuePullRequest')) {
      const state = pull.mergedAt ? 'MERGED' : pull.state.toUpperCase();
      const isInMergeQueue = state === 'OPEN' && (hub.queue?.includes(pull.number) ?? false);
      const pullRequest = { id: `PR_${pull.number}`, state, isMergeQueueEnabled: !!hub.queue, isInMergeQueue };
      return { body: { data: { repository: { pullRequest } } } };
    }
    if (variables.head !== tip(pull.head)) return refusal('Expected head oid does not match');
    if (hub.mergeableState === 'blocked') return refusal('Pull request At least 1 approving review is required');
    hub.queue.push(pull.number);
    return { body: { data: { enqueuePullRequest: { mergeQueueEntry: { id: 'MQE_1' } } } } };
  }

  function paged({ path, query }, key, items) {
    const [page, size] = [Number(query.get('page') ?? 1), Math.min(Number(query.get('per_page') ?? 30), PAGE)];
    const more = page * size < items.length;
    return {
      body: { total_count: items.length, [key]: items.slice((page - 1) * size, page * size) },
      headers: more ? { link: `<${API}${path}?per_page=${size}&page=${page + 1}>; rel="next"` } : {},
    };
  }

  const routes = {
    'GET ': () => ({ body: shapes.repositoryShape({ html_url: `http://${HOST}/${REPO}`, ...hub.repository }) }),
    'GET /pulls': ({ query }) => ({
      body: hub.pulls
        .filter(({ owner, ref }) => [`${owner}:${ref}`, null].includes(query.get('head')))
        .filter(({ state }) => [state, 'all'].includes(query.get('state') ?? 'open'))
        .map(simplePull)
        .reverse(),
    }),
    'POST /pulls': ({ body }) =>
      hub.pulls.some(({ head, state }) => head === body.head && state === 'open')
        ? failure(422, 'Validation Failed', { errors: [{ code: 'custom', message: 'A pull request already exists.' }] })
        : { code: 201, body: fullPull(hub.open(body)) },
    'GET /pulls/(\\d+)': (_, number) => ({ body: fullPull(hub.pulls[number - 1]) }),
    'PATCH /pulls/(\\d+)': ({ body }, number) => ({ body: fullPull(Object.assign(hub.pulls[number - 1], body)) }),
    // As for an administrator, whom a required review does not stop.
    'PUT /pulls/(\\d+)/merge': ({ body: { sha, merge_method: method = 'merge' } }, number) => {
      const pull = hub.pulls[number - 1];
      if (pull.state !== 'open') return failure(405, 'Pull Request is not mergeable');
      if (hub.queue) return failure(405, 'Changes must be made through the merge queue');
      if (sha && sha !== tip(pull.head))
        return failure(409, 'Head branch was modified. Review and try the merge again.');
      if (hub.repository[method === 'merge' ? 'allow_merge_commit' : `allow_${method}_merge`] === false)
        return failure(405, `${method === 'merge' ? 'Merge commits' : `${method} merges`} are not allowed here.`);
      return { body: { sha: hub.merge(pull, method), merged: true, message: 'Pull Request successfully merged' } };
    },
    'POST /graphql': ({ body }) => graphql(body),
    'GET /branches/([^/]+)': (_, name) => ({
      body: { name, protection: { required_status_checks: { contexts: hub.required } } },
    }),
    'GET /rules/branches/[^/]+': () => ({ body: hub.rules }),
    'GET /actions/workflows': (request) =>
      paged(
        request,
        'workflows',
        hub.disabled.map((path) => ({ path, state: 'disabled_manually' })),
      ),
    'GET /actions/runs': (request) => {
      const runs = hub.ci(request.query.get('head_sha')).flatMap(({ name, result, jobs, event, attempt }, at) => {
        const ids = { id: at + 1, check_suite_id: at + 1, workflow_id: crc32(name), run_attempt: attempt };
        return jobs ? { ...ids, name, event, path: `.github/workflows/${name}.yml`, ...progress(result) } : [];
      });
      return paged(request, 'workflow_runs', runs.reverse());
    },
    // Its default filter, `latest`, keeps the newest of a name in each suite, and each workflow run is a suite.
    'GET /commits/(\\w+)/check-runs': (request, sha) => {
      const runs = hub
        .ci(sha)
        .flatMap((each, at) => (each.isStatus ? [] : (each.jobs ?? [each]).map((job) => checkRun(sha, job, at + 1))));
      return paged(request, 'check_runs', runs.reverse());
    },
    'GET /issues/(\\d+)': (_, number) => {
      if (!hub.issues[number]) return failure(404, 'Not Found');
      const { author, repository = REPO, ...fields } = hub.issues[number];
      const html_url = `http://${HOST}/${repository}/issues/${number}`;
      return {
        body: {
          number: Number(number),
          html_url,
          state: 'open',
          user: { login: author },
          author_association: 'MEMBER',
          ...fields,
        },
      };
    },
    'GET /collaborators/([^/]+)/permission': (_, login) =>
      hub.repository.permissions?.push === false
        ? failure(403, 'Must have push access to view collaborator permission.')
        : { body: { permission: hub.permissions[login] ?? 'read' } },
    'GET /commits/(\\w+)/status': (request, sha) => {
      const statuses = hub
        .ci(sha)
        .filter(({ isStatus }) => isStatus)
        .map(({ name, result, description }) => shapes.statusShape({ context: name, state: result, description }));
      const has = (...states) => statuses.some(({ state }) => states.includes(state));
      const state = has('error', 'failure') ? 'failure' : has('pending') || !has('success') ? 'pending' : 'success';
      const { body, headers } = paged(request, 'statuses', statuses);
      return { headers, body: shapes.combinedStatusShape({ ...body, state, sha }) };
    },
    'GET /actions/jobs/(\\d+)/logs': (_, id) =>
      jobs[id - 1] ? { code: 302, headers: { location: `${API}/stored-logs/${id}` } } : failure(404, 'Not Found'),
    'GET /stored-logs/(\\d+)': (_, id) => ({ text: jobs[id - 1], headers: { 'content-type': 'text/plain' } }),
  };

  function route(request) {
    for (const [owner, path] of forks) git('fetch', '-q', path, `+refs/heads/*:refs/heads/${owner}/*`);
    for (const [pattern, handle] of Object.entries(routes)) {
      const match = new RegExp(`^${pattern}$`).exec(`${request.method} ${request.path}`);
      if (match) return handle(request, ...match.slice(1));
    }
    return failure(404, 'Not Found');
  }

  const server = createServer(async (incoming, response) => {
    const url = new URL(incoming.url, API);
    const sent = await readAll(incoming).catch(() => '');
    const path = url.pathname.replace(`/repos/${REPO}`, '');
    const request = { method: incoming.method, path, query: url.searchParams, body: sent && JSON.parse(sent) };
    hub.requests.push(request);
    const answer = () => (incoming.headers.authorization ? route(request) : failure(401, 'Requires authentication'));
    const { code = 200, body, text, headers } = await hub.intercept(request, answer);
    response.writeHead(code, { 'content-type': 'application/json; charset=utf-8', ...headers });
    response.end(text ?? JSON.stringify(body));
  });
  const socket = join(rig.root, 'github.sock');
  await once(server.listen(socket), 'listening');

  writeFiles(rig.home, { '.config/gh/config.yml': `version: "1"\nhttp_unix_socket: ${socket}\n` });
  Object.assign(rig.env, { GH_HOST: HOST, GH_REPO: REPO, GH_TOKEN: 'stand-in-needs-no-token', DO_NOT_TRACK: '1' });
  rig.sh(`git clone -q --bare . ${bare}; git remote add origin ${bare}`);
  return Object.assign(hub, { close: () => server.close().closeAllConnections() });
}
