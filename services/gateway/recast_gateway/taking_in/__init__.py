"""Accepting or rejecting each message and each new file of an inbox."""
