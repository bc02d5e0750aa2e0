name: pipelines
description: Access that GitHub Actions previews, deploys and checks for drift
runtime: nodejs
main: index.ts
