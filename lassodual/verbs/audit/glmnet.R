# glmnet behind the protocol of `lassodual audit --command`:
#
#   lassodual audit --command 'Rscript examples/glmnet.R' --convention glmnet
#
# It takes the L1 penalty with the losses in FAMILIES, and the keywords
# weights, positive, intercept, sample_weight and l1_ratio.
suppressPackageStartupMessages(library(glmnet))

`%||%` <- function(value, default) if (is.null(value)) default else value

FAMILIES <- c(
  squared = "gaussian", logistic = "binomial", poisson = "poisson", multinomial = "multinomial"
)

solve_one <- function(request) {
  stopifnot(request$version <= 2, request$loss %in% names(FAMILIES))
  stopifnot((request$penalty %||% "l1") == "l1")
  A <- request$A
  keywords <- request$keywords
  fit <- glmnet(
    if (request$sparse) Matrix::Matrix(A, sparse = TRUE, doDiag = FALSE) else A,
    request$y,
    family = FAMILIES[[request$loss]],
    lambda = request$alpha,
    alpha = keywords[["l1_ratio"]] %||% 1,
    penalty.factor = keywords[["weights"]] %||% rep(1, ncol(A)),
    weights = keywords[["sample_weight"]],
    lower.limits = if (isTRUE(keywords[["positive"]])) 0 else -Inf,
    intercept = isTRUE(keywords[["intercept"]]),
    thresh = 1e-20,
    maxit = 1e5
  )
  if (is.list(fit$beta)) {
    # One column for each class.
    return(list(x = unname(sapply(fit$beta, as.numeric)), intercept = as.numeric(fit$a0)))
  }
  # I() keeps a vector of one entry a list in JSON.
  list(x = I(as.numeric(fit$beta)), intercept = unname(fit$a0))
}

input <- file("stdin", "r")
while (length(line <- readLines(input, 1)) > 0) {
  warned <- NULL
  reply <- withCallingHandlers(
    tryCatch(
      solve_one(jsonlite::fromJSON(line)),
      error = function(e) list(error = conditionMessage(e))
    ),
    warning = function(w) {
      warned <<- c(warned, conditionMessage(w))
      invokeRestart("muffleWarning")
    }
  )
  reply$warning <- warned[1]
  # Seventeen significant digits carry a double exactly.
  cat(jsonlite::toJSON(reply, auto_unbox = TRUE, digits = I(17)), "\n", sep = "")
  flush(stdout())
}
