"""Judge what others computed: an answer, a fitted estimator, a dual derived by hand."""
