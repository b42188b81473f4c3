"""Recovery by another code, which gets a job folder and leaves a posterior there."""
