# Plans each pull request, comments with the plan, and applies that plan when the pull request is merged.
#
# Copy this to .github/workflows/firn.yml, and set these in the repository:
#   variables  FIRN_SOURCE and FIRN_REVISION: the git URL and the commit of firn to install
#   secret     PLAN_KEY: a long random text. A plan holds secrets, so it is encrypted between the jobs.
# Then give both jobs the credentials of your backend and providers.
name: firn

on:
  pull_request:
    branches: [main]
    types: [opened, reopened, synchronize, closed]

permissions:
  contents: read

env:
  FIRN_ENV: prod
  TF_INPUT: "0"
  TF_IN_AUTOMATION: "1"
  FIRN_SOURCE: ${{ vars.FIRN_SOURCE }}
  FIRN_REVISION: ${{ vars.FIRN_REVISION }}
  REVIEWED: ${{ github.event.pull_request.head.sha }}
  PULL_REQUEST: ${{ github.event.pull_request.number }}

defaults:
  run:
    shell: bash

jobs:
  plan:
    if: github.event.action != 'closed' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      - name: Install firn
        run: |
          git clone "$FIRN_SOURCE" "$RUNNER_TEMP/firn"
          git -C "$RUNNER_TEMP/firn" checkout --detach "$FIRN_REVISION"
          go install -C "$RUNNER_TEMP/firn" ./cmd/firn
      - name: Plan
        run: |
          firn plan -lock-timeout=10m -out="$RUNNER_TEMP/reviewed.plan"
          firn show -markdown "$RUNNER_TEMP/reviewed.plan" >"$RUNNER_TEMP/comment.md"
      - name: Encrypt the plan
        env:
          PLAN_KEY: ${{ secrets.PLAN_KEY }}
        run: |
          : "${PLAN_KEY:?Set the secret PLAN_KEY.}"
          openssl enc -aes-256-cbc -pbkdf2 -pass env:PLAN_KEY -in "$RUNNER_TEMP/reviewed.plan" -out "$RUNNER_TEMP/reviewed.plan.enc"
      - uses: actions/upload-artifact@v4
        with:
          name: plan-${{ github.event.pull_request.number }}
          path: ${{ runner.temp }}/reviewed.plan.enc
          if-no-files-found: error
          overwrite: true
          retention-days: 14
      - name: Comment
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh pr comment "$PULL_REQUEST" --body-file "$RUNNER_TEMP/comment.md"

  apply:
    if: github.event.pull_request.merged
    runs-on: ubuntu-latest
    # Keep the credentials that can write in this environment.
    environment: prod
    permissions:
      contents: read
      actions: read
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.merge_commit_sha }}
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      - name: Install firn
        run: |
          git clone "$FIRN_SOURCE" "$RUNNER_TEMP/firn"
          git -C "$RUNNER_TEMP/firn" checkout --detach "$FIRN_REVISION"
          go install -C "$RUNNER_TEMP/firn" ./cmd/firn
      - name: Fetch the plan that was reviewed
        env:
          GH_TOKEN: ${{ github.token }}
          PLAN_KEY: ${{ secrets.PLAN_KEY }}
        run: |
          run=$(gh run list --workflow "$GITHUB_WORKFLOW" --commit "$REVIEWED" --status success --limit 1 --json databaseId --jq '.[].databaseId')
          : "${run:?The last commit of this pull request has no plan.}"
          gh run download "$run" --name "plan-$PULL_REQUEST" --dir "$RUNNER_TEMP"
          openssl enc -d -aes-256-cbc -pbkdf2 -pass env:PLAN_KEY -in "$RUNNER_TEMP/reviewed.plan.enc" -out "$RUNNER_TEMP/reviewed.plan"
      # This exits with 2 if a later round goes beyond what the plan forecast. That round is left for the next pull request.
      - name: Apply
        run: firn apply -lock-timeout=10m -approve-forecast "$RUNNER_TEMP/reviewed.plan"
