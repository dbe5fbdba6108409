"""Any methods on one test set: runs, weights and folders of outputs to a table and a figure."""
