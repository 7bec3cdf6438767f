"""One evaluation of the Pulumi program, in the process that `graph` starts for it."""

from recast_service.startup import lasting_imports

# Pulumi imports each part of its provider on first use, which is while the program runs.
with lasting_imports():
    from recast_local.stack.pulumi_mocks import answer_stdin

    answer_stdin()
