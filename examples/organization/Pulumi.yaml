name: organization
description: Who may do what in a whole organization, by OU
runtime: nodejs
main: index.ts
