name: Preview

on:
  pull_request:

permissions:
  contents: read
  id-token: write
  pull-requests: write

# The review of an earlier commit must not be posted last.
concurrency:
  group: preview-${{ github.ref }}
  cancel-in-progress: true

env:
  STACK: production
  PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}

jobs:
  preview:
    runs-on: ubuntu-latest
    # A pull request from a fork gets no OIDC token.
    if: github.event.pull_request.head.repo.full_name == github.repository
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: npm ci
      # Without a command, this only installs the CLI.
      - uses: pulumi/actions@v7
      - uses: aws-actions/configure-aws-credentials@v6
        with:
          role-to-assume: ${{ vars.READ_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}
      # The deploy refreshes, so a preview that did not would hide what the merge restores or revokes.
      - name: Preview
        run: pulumi preview --stack "$STACK" --refresh --diff
      # `--no` keeps npx from fetching a package of this name if it is not installed.
      - name: Review
        run: npx --no pulumi-aws-converge review -- --stack "$STACK" --refresh > review.md
      # After a failure too, or the review of an earlier commit would stand.
      - name: Post the review
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: |
          test -s review.md || echo "The preview failed, so this commit has no review of access." > review.md
          gh pr comment "$PULL_REQUEST" --body-file review.md --edit-last --create-if-none
