# One task for each GPU, as Lightning expects.
defaults: [submitit_slurm, _self_]
nodes: ${trainer.num_nodes}
tasks_per_node: ${trainer.devices}
gpus_per_node: ${trainer.devices}
cpus_per_task: 5
mem_gb: 32
timeout_min: 1440
max_num_timeout: 10 # A job that runs out of time is queued again and resumes.
