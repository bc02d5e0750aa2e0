name: Deploy

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read
  id-token: write

# The deploy and the drift check both write the state. Neither is cancelled halfway.
concurrency:
  group: production
  cancel-in-progress: false

env:
  STACK: production
  PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}

jobs:
  deploy:
    runs-on: ubuntu-latest
    environment: production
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
          role-to-assume: ${{ vars.DEPLOY_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}
          # These keys are not renewed, so they must outlast the slowest run.
          role-duration-seconds: 3600
      - name: Deploy
        run: pulumi up --stack "$STACK" --refresh --yes
