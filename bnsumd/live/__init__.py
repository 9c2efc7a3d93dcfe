"""The process that listens to one live source: capture, spool, provisional stories and health."""
