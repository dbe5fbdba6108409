accelerator: auto # CUDA when present.
devices: 1
num_nodes: 1
precision: auto # bf16-mixed where the hardware has it, else 32-true.
compile: false # torch.compile for the training step. It needs a C compiler, and a minute or two.
max_steps: null # Another name for budget.steps.
workers: null # Loader processes: none on a CPU with the set cached, else up to 4.
cache_gb: 4 # Decoded images kept in memory, by each process.
