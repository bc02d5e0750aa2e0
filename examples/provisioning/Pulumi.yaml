name: provisioning
description: One line that heals the accounts of a permission set that @pulumi/aws manages
runtime: nodejs
main: index.ts
