REPORT znew.
