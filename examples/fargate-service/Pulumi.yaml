name: fargate-service
description: A Fargate service behind a load balancer, deployed together with its new roles
runtime: nodejs
main: index.ts
config:
  imageTag:
    type: string
    description: The tag of the nginx image. Try one that does not exist, to see a rollout fail with its cause.
    default: stable
