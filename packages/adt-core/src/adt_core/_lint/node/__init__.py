"""abaplint on this machine: its installation, and the Node.js process that runs it."""
