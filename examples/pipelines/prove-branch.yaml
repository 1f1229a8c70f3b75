# Proves a branch against its base, and fails unless the verdict is "proved":
#   cplat pipeline run examples/pipelines/prove-branch.yaml --input repo=owner/name --input branch=my-change
# For a private repository, add GITHUB_TOKEN to the credentials. For a project that installs packages, add its registry
# to the network.
id: prove-branch
version: 1
inputs:
  repo: { schema: { type: string } }
  branch: { schema: { type: string } }
  base: { schema: { type: string }, default: main }
outputs:
  report: { schema: { type: string }, retention: 30d, from: "${{ steps.report.text }}" }
scope:
  credentials: []
  network: [github.com]
  filesystem: { write: [workspace] }
  privacy: internal
contract: { timeout: 1h }
steps:
  - id: clone
    block: clone-repo@v1
    with:
      url: https://github.com
      repo: "${{ inputs.repo }}"
      ref: "${{ inputs.branch }}"
      base: "${{ inputs.base }}"
  - id: prove
    block: run-command@v1
    with:
      cwd: repo
      # The block is the wall, and sandboxes do not nest.
      run: [cplat, prove, --no-sandbox, --markdown, --base, "${{ steps.clone.base }}"]
  - id: report
    block: file-template@v1
    with:
      template: |
        ${{ inputs.repo }}: ${{ inputs.branch }} at ${{ steps.clone.commit }}, against ${{ inputs.base }}

        ${{ steps.prove.output }}
  - id: proved
    assert: "${{ steps.prove.ok }}"
    message: "${{ steps.report.text }}"
