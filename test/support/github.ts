// A stand-in for GitHub's REST API on a Unix socket, over a real bare repository. The real gh talks to it.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import * as shapes from './github-shapes.ts';
import { writeFiles } from './machine.ts';

const HOST = 'github.localhost';
const REPO = 'acme/shop';
const API = `http://api.${HOST}/repos/${REPO}`;
const PAGE = 100;

export const PULL_URL = `http://${HOST}/${REPO}/pull/1`;
/** A check run: `result` is a conclusion, or a status that is not `completed`. */
export const check = (name, result = 'success', log = undefined) => ({ name, result, log });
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
  const hub = {
    bare,
    git,
    tip,
    pulls: [],
    requests: [],
    repository: { allow_merge_commit: true, allow_squash_merge: true, allow_rebase_merge: true },
    mergeableState: 'clean',
    ci: () => [check('test')],
    intercept: (_request, answer) => answer(),
    sent: (method) => hub.requests.filter((request) => request.method === method),
    ...settings,

    open({ head, base, title = 'By hand', body = null }) {
      const number = hub.pulls.length + 1;
      hub.pulls.push({ number, state: 'open', head, base, title, body, sha: tip(head), mergedAt: null });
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

  const simplePull = ({ number, state, title, body, head, base, sha, mergedAt }) =>
    shapes.pullShape({
      ...{ number, state, title, body, merged_at: mergedAt },
      html_url: `http://${HOST}/${REPO}/pull/${number}`,
      head: shapes.branchShape(head, state === 'open' ? tip(head) : sha),
      base: shapes.branchShape(base, rig.firstCommit),
    });
  const fullPull = (pull) =>
    shapes.pullDetails({ ...simplePull(pull), merged: pull.mergedAt !== null, mergeable_state: hub.mergeableState });

  function checkRun(sha, { name, result, log }) {
    const id = jobs.push(log);
    const completed = !['queued', 'in_progress'].includes(result);
    return shapes.checkRunShape({
      ...{ id, name, head_sha: sha, status: completed ? 'completed' : result, conclusion: completed ? result : null },
      html_url: `http://${HOST}/${REPO}/actions/runs/1/job/${id}`,
    });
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
    'GET ': () => ({ body: shapes.repositoryShape(hub.repository) }),
    'GET /pulls': ({ query }) => ({
      body: hub.pulls
        .filter(({ head }) => `acme:${head}` === query.get('head'))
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
      if (sha && sha !== tip(pull.head))
        return failure(409, 'Head branch was modified. Review and try the merge again.');
      if (hub.repository[method === 'merge' ? 'allow_merge_commit' : `allow_${method}_merge`] === false)
        return failure(405, `${method === 'merge' ? 'Merge commits' : `${method} merges`} are not allowed here.`);
      return { body: { sha: hub.merge(pull, method), merged: true, message: 'Pull Request successfully merged' } };
    },
    'GET /commits/(\\w+)/check-runs': (request, sha) => {
      const runs = hub.ci(sha).filter(({ isStatus }) => !isStatus);
      return paged(
        request,
        'check_runs',
        runs.map((run) => checkRun(sha, run)),
      );
    },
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
