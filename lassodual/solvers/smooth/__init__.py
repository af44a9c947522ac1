"""The float solver for any smooth loss with any penalty."""
