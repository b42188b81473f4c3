"""Starting Nextflow, and following its progress."""
