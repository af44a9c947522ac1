"""One folder for each verb, under the name that users call."""
