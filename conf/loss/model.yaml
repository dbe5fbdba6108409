# The model's own terms, whose weights are keys of the model.
model: {}
