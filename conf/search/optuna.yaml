# @package _global_
# python run.py -m search=optuna budget=cpu. It needs the `sweep` extra.
defaults:
  - override /hydra/sweeper: optuna

test_split: val # Trials never see the test set.

hydra:
  mode: MULTIRUN
  sweeper:
    direction: maximize # val/score
    n_trials: 20
    n_jobs: 1
    sampler: { seed: 0 }
    params:
      budget.lr: tag(log, interval(1e-4, 3e-3))
