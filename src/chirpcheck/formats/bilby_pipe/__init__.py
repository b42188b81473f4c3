"""bilby_pipe configurations."""
