"""What every part of the gateway uses: its settings, the ledger, its queues and pushed messages."""
