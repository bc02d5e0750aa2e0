name: getting-started
description: A permission set that heals its accounts, and an ECS service that waits for its new role
runtime: nodejs
main: index.ts
