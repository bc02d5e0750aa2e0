import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { ecs } from "pulumi-aws-converge";

const vpcId = aws.ec2.getVpcOutput({ default: true }).id;
const subnets = aws.ec2.getSubnetsOutput({ filters: [{ name: "vpc-id", values: [vpcId] }] }).ids;
const cluster = new aws.ecs.Cluster("cluster");

// CI and this program both find the service by its name, so that must be fixed.
const name = "web";

// Whatever CI last deployed with success. The fallback serves until there is such a deployment.
export const image = ecs.deployedImage(name, {
  cluster: cluster.arn,
  service: name,
  container: "app",
  fallback: "public.ecr.aws/nginx/nginx:stable",
});

const taskDefinition = new aws.ecs.TaskDefinition("task-definition", {
  family: name,
  cpu: "256",
  memory: new pulumi.Config().require("memory"),
  networkMode: "awsvpc",
  requiresCompatibilities: ["FARGATE"],
  containerDefinitions: pulumi.jsonStringify([{ name: "app", image }]),
});

new ecs.Service(name, {
  name,
  cluster: cluster.arn,
  taskDefinition: taskDefinition.arn,
  desiredCount: 2,
  launchType: "FARGATE",
  networkConfiguration: { subnets, assignPublicIp: true },
});
