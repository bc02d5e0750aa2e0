// One code block uses awsx, which is too large to install for that. Only its own calls go unchecked.
declare module "@pulumi/awsx";
