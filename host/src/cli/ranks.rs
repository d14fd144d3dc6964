//! Running `run`, `resume` and `study` under `mpirun` or `srun`.

use std::env;

use ambler_eval::cluster::Coordinator;
use log::warn;

use super::arguments::Command;
use super::commands::resume::ResumeArgs;
use super::commands::run::RunArgs;
use super::commands::study::StudyArgs;
use super::error::Result;
use super::evaluator_args::EvaluatorArgs;

/// The environment variables in which Open MPI, PMIx and the PMI of MPICH and Slurm pass a process' rank.
const RANK_VARIABLES: [&str; 3] = ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"];
/// The variables for the number of ranks. Slurm's is last, because an `mpirun` within a Slurm job may have another
/// size.
const SIZE_VARIABLES: [&str; 3] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"];

fn read_first_variable(variables: &[&str]) -> Option<u32> {
    variables.iter().find_map(|name| env::var(name).ok()?.parse().ok())
}

/// For a command that ranks can share, returns the arguments that must match on all ranks, and those that may differ.
fn split_arguments(command: &Command) -> Option<(String, &EvaluatorArgs)> {
    Some(match command {
        Command::Run(RunArgs { out, from, taste, settings, evaluator_args }) => {
            (format!("{out:?}{from:?}{taste:?}{settings:?}"), evaluator_args)
        }
        Command::Study(StudyArgs { out, runs, shard, settings, evaluator_args }) => {
            (format!("{out:?}{runs:?}{shard:?}{settings:?}"), evaluator_args)
        }
        Command::Resume(ResumeArgs { directory, iterations, evaluator_args, .. }) => {
            (format!("{directory:?}{iterations:?}"), evaluator_args)
        }
        _ => return None,
    })
}

/// Calls `dispatch` with `command` on rank 0, and runs a worker on any other rank. A single process does not initialise
/// MPI.
pub fn run_on_rank(command: Command, dispatch: impl FnOnce(&Coordinator, Command) -> Result<()>) -> Result<()> {
    let (rank, size) = (read_first_variable(&RANK_VARIABLES), read_first_variable(&SIZE_VARIABLES));
    match split_arguments(&command).filter(|_| size != Some(1)) {
        #[cfg(feature = "mpi")]
        Some((arguments, evaluator_args)) if rank.is_some() => {
            let evaluator_args = evaluator_args.clone();
            let build = format!("Ambler {} ({})", env!("CARGO_PKG_VERSION"), ambler_store::run::Versions::CURRENT);
            let identity = ambler_eval::cluster::JobIdentity { build, arguments };
            return ambler_eval::cluster::mpi::with_transport(|transport| match transport.rank() {
                _ if let Some(task_count) = size.filter(|&count| transport.rank_count() < count as usize) => {
                    Err(super::error::Error::Usage(format!(
                        "the launcher started {task_count} processes, but MPI has connected only {}, so they cannot share the \
                         work. This MPI library does not support the launcher's interface; use `srun --mpi=pmix`, or its own `mpirun`",
                        transport.rank_count()
                    )))
                }
                0 => dispatch(&Coordinator::accept_workers(transport, &identity)?, command),
                _ => run_worker(&transport, identity, &evaluator_args),
            })?;
        }
        // Only rank 1 warns, so that the warning appears once, and only if there are several processes.
        Some(_) if rank.or(read_first_variable(&["SLURM_PROCID"])) == Some(1) => {
            let requirement = if cfg!(feature = "mpi") { "`srun --mpi=pmix`" } else { "a build with `--features mpi`" };
            warn!("each process works by itself. Sharing the work needs {requirement}");
        }
        _ => {}
    }
    dispatch(&Coordinator::standalone(), command)
}

#[cfg(feature = "mpi")]
fn run_worker(
    transport: &ambler_eval::cluster::Transport,
    identity: ambler_eval::cluster::JobIdentity,
    args: &EvaluatorArgs,
) -> Result<()> {
    use crate::study::serve_coordinator;

    // A time limit signals all ranks at once, and the coordinator needs this one to finish its iteration.
    let prepare = || -> Result<_> {
        let stop = super::signals::stop_on_signals()?;
        Ok((stop, ambler_eval::build_thread_pool(args.thread_count().max(1))?, args.build_cpu_evaluator()?))
    };
    Ok(match prepare() {
        Ok((stop, pool, evaluator)) => pool.install(|| serve_coordinator(transport, identity, Ok(evaluator), &stop)),
        Err(error) => serve_coordinator(transport, identity, Err(error.to_string()), &Default::default()),
    }?)
}
