name: Drift

on:
  schedule:
    - cron: "17 5 * * *"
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
  # The names of the sets outside this stack that may make administrators, such as "AWSAdministratorAccess".
  OTHER_ADMIN_SETS: "[]"

jobs:
  drift:
    runs-on: ubuntu-latest
    outputs:
      stale: ${{ steps.stale.outputs.json }}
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
          role-to-assume: ${{ vars.DRIFT_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}
      - name: Refresh
        id: refresh
        run: pulumi refresh --stack "$STACK" --skip-preview --yes --expect-no-changes
      # A refresh does not run the program, so the stack's outputs stay as they were. The resources' own are current.
      - name: List stale accounts
        id: stale
        if: ${{ !cancelled() && steps.refresh.outcome != 'skipped' }}
        shell: bash
        run: |
          stale=$(pulumi stack export --stack "$STACK" | jq --compact-output '
            [.deployment.resources[]? | select(.type | contains("/aws-converge/")) | .outputs]
            | map(select(.accountIdsNotProvisioned | length > 0))
            | group_by(.permissionSetArn // .arn)
            | map({
                permissionSetArn: (.[0].permissionSetArn // .[0].arn),
                accountIds: (map(.accountIdsNotProvisioned[]) | unique)
              })')
          echo "json=$stale" >> "$GITHUB_OUTPUT"
          jq . <<< "$stale" | tee stale-accounts.json
          test "$stale" = "[]"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.stale.outputs.json }}
        with:
          name: stale-accounts
          path: stale-accounts.json
      # A set that was made in the console is in no stack, so it is never drift.
      - name: List administrators
        id: admins
        if: ${{ !cancelled() && steps.refresh.outcome != 'skipped' }}
        shell: bash
        run: |
          npx --no pulumi-aws-converge access --admin --users --format json > administrators.json
          pulumi stack export --stack "$STACK" | jq --exit-status \
            --slurpfile rows administrators.json --argjson known "$OTHER_ADMIN_SETS" '
            [.deployment.resources[]? | select(.type | endswith(":PermissionSet")) | select(.external | not)
              | .outputs.arn] as $own
            | [$rows[0][] | select(.permissionSetArn | IN($own[]) | not) | .permissionSetName] - $known | unique
            | "Sets that make administrators and are not in the stack: \(.)", length == 0'
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.admins.outcome != 'skipped' }}
        with:
          name: administrators
          path: administrators.json
      # A refresh reports drift only once, since it records what it saw. This fails until AWS matches the program.
      - name: Compare with the program
        run: pulumi preview --stack "$STACK" --expect-no-changes
