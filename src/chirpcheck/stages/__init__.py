"""One function from files to files for each process of the pipeline."""
