"""Announcing and running a plan's missing jobs."""

from collections.abc import Sequence
from multiprocessing.pool import ThreadPool
from queue import SimpleQueue

import torch

from lle_lightning.common.terminal import say
from lle_lightning.studies.plan import Plan, Task
from lle_lightning.training.launch import launch_one_of_many


class Runner:
    """Runs `parallel` jobs at a time, which share the machine's cores."""

    def __init__(self, plan: Plan, parallel: int) -> None:
        self.plan = plan
        self.parallel = parallel
        self.cores = torch.get_num_threads()
        self.threads = max(1, self.cores // parallel)
        self.pending = [task for task in plan.tasks.values() if task.pending]

    def announce(self) -> None:
        for reason in self.plan.unmet():
            say(f"Not run: {reason}.", "yellow")
        total = len(self.plan.tasks)
        say(f"{total - len(self.pending)} of {total} jobs are finished.")
        for task in self.pending:
            budget = task.job.budget
            length = f"{budget.steps:,} steps" if budget.steps else f"{budget.epochs} epochs"
            say(f"  {task.job.name():<48} {length if task.job.trains else 'no training'}")
        if causes := sorted({task.outdated for task in self.pending} - {""}):
            say(
                f"Some were trained before a change to {'; '.join(causes)}, and train again in new "
                "folders. --keep-stale scores their weights instead, and the tables say so.",
                "yellow",
            )

    def _run(self, task: Task, threads: int, slot: int) -> None:
        if task.parent and task.parent.reason:
            task.reason = task.parent.reason
        self.plan.look_up(task)
        if not task.pending:
            return
        folder, name = self.plan.folder_for(task), task.job.name()
        log = folder.path / "job.log"
        say(f"Started {name}; its log is {log}")
        finished = launch_one_of_many(task.ready_job(), folder, log, threads, slot)
        if finished:
            task.folder = folder
        else:
            task.reason = f"{name} failed: {folder.failure_cause()}"
        left = sum(other.pending for other in self.pending)
        say(
            f"Finished {name}; {left} left" if finished else task.reason,
            None if finished else "red",
        )

    def _run_all(self, tasks: Sequence[Task], parallel: int, threads: int) -> None:
        slots: SimpleQueue[int] = SimpleQueue()
        for slot in range(parallel):
            slots.put(slot)

        def in_a_free_slot(task: Task) -> None:
            slot = slots.get()
            try:
                self._run(task, threads, slot)
            finally:
                slots.put(slot)

        with ThreadPool(parallel) as pool:  # Its threads are daemons, so an interrupt ends at once.
            pool.map(in_a_free_slot, tasks, chunksize=1)

    def run(self) -> list[Task]:
        """Returns the tasks that failed. Timings run last and alone, so that nothing slows them."""
        timings = [task for task in self.pending if task.job.analysis == "runtime"]
        others = [task for task in self.pending if task not in timings]
        self._run_all([task for task in others if not task.parent], self.parallel, self.threads)
        self._run_all([task for task in others if task.parent], self.parallel, self.threads)
        self._run_all(timings, 1, self.cores)
        return [task for task in self.pending if task.reason]
