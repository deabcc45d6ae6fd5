"""The executor, through which every request goes, with its gate, audit log and journal."""
