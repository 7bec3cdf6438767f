"""The converter as a job, for slow remotes and for what the service has not the time or memory for."""
