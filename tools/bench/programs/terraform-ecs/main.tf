provider "aws" {}

locals {
  work = jsondecode(file("work.json"))
}

resource "aws_ecs_service" "web" {
  name                  = local.work.name
  cluster               = local.work.cluster
  task_definition       = local.work.taskDefinition
  desired_count         = local.work.desiredCount
  launch_type           = local.work.launchType
  wait_for_steady_state = true

  network_configuration {
    subnets = local.work.networkConfiguration.subnets
  }
}
