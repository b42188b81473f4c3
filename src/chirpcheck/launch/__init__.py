"""The pinned tools, the image and the start of Nextflow."""
