# The policy of a worker that plays the issue digest: the most that it grants to any job.
credentials: [GITHUB_TOKEN, WARP_TOKEN]
network: [api.github.com, warp.example.com]
limits: { timeout: 30m }
