// Fills the stand-in's replies out with the fields that GitHub's published schemas require and no test cares about.
const SOMEWHERE = 'http://github.localhost/unused';
const each = (names, value, suffix = '') =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name + suffix, value]));
const urls = (names) => each(names, SOMEWHERE, '_url');
const entity = {
  id: 1,
  node_id: 'N_1',
  url: SOMEWHERE,
  ...urls('html'),
  ...each('created_at updated_at', '2026-01-01T00:00:00Z'),
};

const user = {
  ...entity,
  ...urls('avatar events followers following gists organizations received_events repos starred subscriptions'),
  ...{ login: 'acme', type: 'Organization', gravatar_id: null, site_admin: false },
};

export const repositoryShape = (fields) => ({
  ...entity,
  ...urls(`archive assignees blobs branches clone collaborators comments commits compare contents contributors deployments
    downloads events forks git git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels languages
    merges milestones notifications pulls releases ssh stargazers statuses subscribers subscription svn tags teams trees`),
  ...each('description homepage language license mirror_url', null),
  ...each(
    'archived disabled fork private has_discussions has_downloads has_issues has_pages has_projects has_wiki',
    false,
  ),
  ...each('forks open_issues size watchers', 0),
  ...each('forks network open_issues stargazers subscribers watchers', 0, '_count'),
  ...{ name: 'shop', full_name: 'acme/shop', owner: user, default_branch: 'main', pushed_at: entity.created_at },
  ...fields,
});

export const branchShape = (ref, sha) => ({ ref, sha, label: `acme:${ref}`, user, repo: repositoryShape() });

export const pullShape = (fields) => ({
  ...entity,
  ...urls('comments commits diff issue patch review_comment review_comments statuses'),
  ...each('assignee auto_merge closed_at merge_commit_sha milestone', null),
  _links: each('comments commits html issue review_comment review_comments self statuses', { href: SOMEWHERE }),
  ...{ user, labels: [], locked: false, draft: false, author_association: 'OWNER' },
  ...fields,
});

/** What one pull request has beyond an entry of the list. */
export const pullDetails = (fields) => ({
  ...each('additions changed_files comments commits deletions review_comments', 0),
  ...{ mergeable: true, merged_by: null, maintainer_can_modify: false },
  ...fields,
});

export const checkRunShape = (fields) => ({
  ...entity,
  ...each('check_suite completed_at details_url external_id started_at', null),
  output: { ...each('title summary text', null), annotations_count: 0, ...urls('annotations') },
  app: {
    ...entity,
    ...urls('external'),
    slug: 'github-actions',
    name: 'GitHub Actions',
    owner: user,
    description: null,
    permissions: {},
    events: [],
  },
  pull_requests: [],
  ...fields,
});

export const statusShape = (fields) => ({ ...entity, ...each('avatar_url target_url', null), ...fields });

export const combinedStatusShape = (fields) => ({
  ...entity,
  ...urls('commit'),
  repository: repositoryShape(),
  ...fields,
});
