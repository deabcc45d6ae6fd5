"""The one path of every change to a repository object.

`create`, `update` and `delete` each have two halves, with a person's `review` between them:

- `prepare` holds no lock and changes nothing. It runs the `checks` and, for an update, the `merge`
  with SAP's newest text. Its result is a plan, with a preview of the change.
- `commit` takes the lock (`locking`), merges again, records the change in the `journal`, and writes
  the `parts`. `outcome` then decides from a read whether the change was made.

`activation` follows if it was asked for. `batch`, `sets` and `undo` prepare all their objects
before they commit the first.
"""
