name: Preview

on:
  pull_request:

permissions:
  contents: read
  id-token: write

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
      - name: Preview
        run: pulumi preview --stack "$STACK" --diff
