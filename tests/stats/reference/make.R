# Simulates predictions, and computes in R what the gate should find on them.
# Run `Rscript make.R` in this folder. It needs pROC, vcd, PropCIs and jsonlite.

set.seed(20)
ROWS <- 1200

simulate_binary <- function(prevalence, decimals) {
  y <- rbinom(ROWS, 1, prevalence)
  noise <- rnorm(ROWS)
  other <- 0.85 * noise + 0.5 * rnorm(ROWS)
  score <- function(gap, error) round(plogis(gap * (gap * (y - 0.5) + error) - 0.7), decimals)
  data.frame(y, old = score(1.3, noise), new = score(1.5, other))
}

# The lowest grade is in the labels, and neither model predicts it.
simulate_grades <- function() {
  quality <- rnorm(ROWS, 6, 1)
  grade <- function(values, lowest) pmin(pmax(round(values), lowest), 8)
  data.frame(
    y = grade(quality, 3),
    old = grade(quality + rnorm(ROWS, 0, 0.7), 4),
    new = grade(quality + rnorm(ROWS, 0, 0.5), 4)
  )
}

wilson <- function(hits) {
  list(value = mean(hits), ends = prop.test(sum(hits), length(hits), correct = FALSE)$conf.int)
}

f1 <- function(y, said, classes) {
  each <- sapply(classes, function(k) 2 * sum(y == k & said == k) / (sum(y == k) + sum(said == k)))
  list(value = mean(each))
}

kappa <- function(old, new, weights, part) {
  levels <- sort(union(old, new))
  found <- vcd::Kappa(table(factor(old, levels), factor(new, levels)), weights)
  list(value = found[[part]][[1]], std_error = found[[part]][[2]], ends = confint(found)[part, ])
}

measure_labels <- function(y, old, new, classes) {
  broken <- sum(old == y & new != y)
  fixed <- sum(old != y & new == y)
  list(
    baseline.accuracy = wilson(old == y),
    candidate.accuracy = wilson(new == y),
    baseline.f1 = f1(y, old, classes),
    candidate.f1 = f1(y, new, classes),
    gain.accuracy = list(
      ends = PropCIs::scoreci.mp(broken, fixed, length(y), 0.95)$conf.int,
      p_value = binom.test(fixed, broken + fixed)$p.value
    ),
    consistency.match_rate = wilson(old == new),
    consistency.kappa = kappa(old, new, "Equal-Spacing", "Unweighted"),
    consistency.kappa_linear = kappa(old, new, "Equal-Spacing", "Weighted"),
    consistency.kappa_quadratic = kappa(old, new, "Fleiss-Cohen", "Weighted"),
    consistency.flips_up = list(value = sum(new > old)),
    consistency.flips_down = list(value = sum(new < old)),
    consistency.negative_flips = list(value = broken),
    consistency.positive_flips = list(value = fixed)
  )
}

measure_moves <- function(rows) {
  list(
    consistency.spearman = list(value = cor(rows$old, rows$new, method = "spearman")),
    consistency.mad = list(value = mean(abs(rows$new - rows$old)))
  )
}

measure_binary <- function(rows) {
  curves <- lapply(rows[c("old", "new")], function(p) pROC::roc(rows$y, p, direction = "<", quiet = TRUE))
  auc <- function(curve) {
    ends <- pROC::ci.auc(curve, method = "delong")
    list(value = ends[2], std_error = sqrt(pROC::var(curve)), ends = ends[c(1, 3)])
  }
  test <- pROC::roc.test(curves$new, curves$old, method = "delong", paired = TRUE)
  c(
    measure_labels(rows$y, +(rows$old >= 0.5), +(rows$new >= 0.5), 1),
    measure_moves(rows),
    list(
      baseline.roc_auc = auc(curves$old),
      candidate.roc_auc = auc(curves$new),
      gain.roc_auc = list(ends = test$conf.int, p_value = test$p.value)
    )
  )
}

measure_ordinal <- function(rows) {
  c(measure_labels(rows$y, rows$old, rows$new, unique(rows$y)), measure_moves(rows))
}

# Nadeau and Bengio (2003): R's own t test, with its standard error widened for shared training rows.
correct_t_test <- function(gains, test_per_train) {
  plain <- t.test(gains)
  error <- plain$stderr * sqrt(1 + length(gains) * test_per_train)
  list(
    gains = gains,
    test_per_train = test_per_train,
    std_error = error,
    p_value = 2 * pt(-abs(mean(gains)) / error, plain$parameter),
    ends = mean(gains) + qt(c(0.025, 0.975), plain$parameter) * error,
    uncorrected_margin = diff(plain$conf.int) / 2
  )
}

tables <- list(
  scores = simulate_binary(0.3, 6),
  tied_scores = simulate_binary(0.15, 1),
  grades = simulate_grades()
)
for (name in names(tables)) write.csv(tables[[name]], paste0(name, ".csv"), row.names = FALSE)
versions <- sapply(c("base", "pROC", "vcd", "PropCIs"), function(p) format(packageVersion(p)))
expected <- list(
  versions = as.list(versions),
  scores = measure_binary(tables$scores),
  tied_scores = measure_binary(tables$tied_scores),
  grades = measure_ordinal(tables$grades),
  corrected_t_test = correct_t_test(round(rnorm(100, 0.012, 0.02), 4), 1 / 9)
)
jsonlite::write_json(expected, "expected.json", auto_unbox = TRUE, digits = NA, pretty = TRUE)
