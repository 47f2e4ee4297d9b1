# For ratings: joins items whose training ratings correlate most.
_target_: gnnrun.graphs.builders.correlation.Correlation
k: 40
min_ratings: 10 # items with fewer are predicted from biases alone
shrinkage: 100.0 # discounts correlations over few users
