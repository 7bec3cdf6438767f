"""The names of a tenant's queues, besides the two that are named after the priorities."""

JOB_QUEUE = "job"
FOLDER_QUEUE = "folders"
# Runs wait in these for a slot in the job. Folders wait apart, so that they hold up nothing else.
JOB_QUEUES = (JOB_QUEUE, FOLDER_QUEUE)
# This one only carries on work that has started, such as a long watch or the sweep after an erase.
WATCH_QUEUE = "watch"


def queue_of(remote: str) -> str:
    return f"remote-{remote}"
