# Any other argument of Lightning's Trainer passes through: +trainer.fast_dev_run=true
accelerator: auto # CUDA or Apple's MPS when present.
devices: 1
num_nodes: 1
precision: auto # bf16-mixed where the hardware has it, else 32-true.
compile: false # torch.compile for the training step. It needs a C compiler, and a minute or two.
max_steps: null # Another name for budget.steps.
max_epochs: null # And for budget.epochs, with a checkpoint after each.
workers: null # Loader processes: none on a CPU with the set cached, else up to 4.
cache_gb: 4 # Decoded images kept in memory, by each process.
