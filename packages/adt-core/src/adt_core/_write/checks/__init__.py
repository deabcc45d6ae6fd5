"""What can refuse a change before anything is locked: policy, transport, syntax and lint."""
