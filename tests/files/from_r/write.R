# Writes the other files of this folder: a table, and what R makes of it.
table <- data.frame(
  `dose (mg)` = c(1.5, 2, NA, 4, 0.5, 3, 2.5, 1, 6, 7),
  site = c("north", "South", "west", "east", "South", "Émile b", NA, "north", "<5", "east"),
  cyl = c(10, 4, 6, 4, 8, 8, 4, 10, 4, 8),
  treated = c(TRUE, FALSE, TRUE, TRUE, FALSE, FALSE, TRUE, FALSE, TRUE, TRUE),
  y = c(3, 1, 4, 1, 5, 9, 2, 6, 5, 3),
  check.names = FALSE
)
write.csv(table, "table.csv")
table <- na.omit(read.csv("table.csv", row.names = 1))
table$cyl <- factor(table$cyl)
A <- model.matrix(y ~ ., table)[, -1]
write.csv(A, "coded.csv", row.names = FALSE)
path <- coef(glmnet::glmnet(A, table$y, nlambda = 12))
write.csv(as.matrix(path), "path.csv")
capture.output(path, file = "path.txt")
