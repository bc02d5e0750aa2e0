name: image-from-ci
description: CI deploys each new image, and Pulumi owns the rest of the service
runtime: nodejs
main: index.ts
config:
  memory:
    type: string
    default: "512"
