"""Judge what others computed: an answer or a fitted estimator."""
