# Starts a sweep's jobs side by side; hydra.sweeper.max_batch_size limits how many at a time.
defaults: [submitit_local, _self_]
timeout_min: 10080
