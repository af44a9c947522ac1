"""The method of multipliers, for any loss with any penalty, in floats or with more digits."""
