"""Who may work now: fair shares of a queue, and the slots of a remote or the job."""
