"""Propose points. Nothing here is trusted: a certificate decides."""
