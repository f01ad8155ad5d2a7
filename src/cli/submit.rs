//! `submit`.

use std::path::{Path, absolute};

use super::args::{Merge, Submit};
use super::console::{Console, print, quoted};
use super::ranking::ranking;
use super::run::{RANKING_ROWS, merge};
use crate::cluster::{Submission, sbatch};
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::store::{Folder, Manifest};
use crate::sweep::{Sweep, level};
use crate::text::count;

pub fn submit(args: &Submit, console: &Console) -> Result<()> {
    let plan = Plan::new(args.overrides.load(&args.file)?)?;
    plan.notices().iter().for_each(|notice| console.notice(notice));
    let out = args.destination.of(&args.file, false);
    let out = absolute(&out).map_err(Error::io("find", &out))?;
    let program = std::env::current_exe().map_err(Error::io("find", Path::new("this program")))?;
    let sweep = Sweep::read(plan, Folder::at(&out))?;
    let missing = sweep.missing_shards(args.shards)?;
    let submission = Submission {
        folder: &sweep.folder,
        program: &program,
        shards: args.shards,
        jobs: console.options.jobs,
        missing: &missing,
        user_arguments: &args.sbatch,
    };
    let array = submission.array()?;
    if args.dry_run {
        let command = |arguments: Vec<String>| {
            arguments.iter().fold("sbatch".to_string(), |line, argument| line + " " + &quoted(Path::new(argument)))
        };
        let commands = [command(array), command(submission.merge("ARRAY_JOB_ID", args.wait)?)].join("\n");
        return print(if missing.is_empty() {
            "All runs are finished, so there is nothing to submit."
        } else {
            &commands
        });
    }
    let plan = &sweep.findings.plan;
    Folder::claim(&out, None)?
        .describe(plan, &Manifest::new(plan, console.options.threads(), level()?, Some(args.shards)))?;
    if missing.is_empty() {
        console.notice("all runs are finished, so there is nothing to submit");
        return merge(&Merge { dir: out, others: Vec::new() }, console);
    }
    submission.write_scripts()?;
    let job = sbatch(&array)?;
    let (left, logs) = (count(plan.run_count() - sweep.reused(), "run"), quoted(&sweep.folder.shards_path()));
    // The merge must be queued even if nobody reads this.
    let _ = print(&format!(
        "Submitted job {job}: {} of {} shards, to train {left} and reuse {}. Logs: {logs}",
        missing.len(),
        args.shards,
        sweep.reused()
    ));
    let merge_job = sbatch(&submission.merge(&job, args.wait)?)?;
    if !args.wait {
        return print(&format!("Submitted job {merge_job}, which then merges them into {}", quoted(&out)));
    }
    let sweep = Sweep::open(&out)?;
    sweep.require_complete(Some(args.shards))?;
    if sweep.folder.shard_traces().is_empty() {
        return print(&format!("{}\nResults: {}", ranking(&sweep.findings, RANKING_ROWS), quoted(&out)));
    }
    console.notice("the merge job did not finish, so the shards are merged here");
    merge(&Merge { dir: out, others: Vec::new() }, console)
}
