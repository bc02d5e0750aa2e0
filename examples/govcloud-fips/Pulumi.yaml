name: govcloud-fips
description: Identity Center in GovCloud with FIPS on, reached through an Identity Center login and two roles
runtime: nodejs
main: index.ts
config:
  aws:region: us-gov-west-1
  aws:useFipsEndpoint: true
  # See aws-config: this profile logs in through Identity Center, and then assumes the first role.
  aws:profile: gov-deploy
  aws:assumeRoles:
    value:
      - roleArn: arn:aws-us-gov:iam::999900000000:role/IdentityAdmin
        sessionName: pulumi
  aws:allowedAccountIds:
    value: ["999900000000"]
  aws:defaultTags:
    value:
      tags:
        managed-by: pulumi
  # The member account that auditors get access to.
  accountId:
    type: string
    default: "333333333333"
