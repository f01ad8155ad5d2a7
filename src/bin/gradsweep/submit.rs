//! `submit`.

use std::path::Path;

use gradsweep::text::count;
use gradsweep::{Error, Options, Plan, Result, Submission};

use crate::args::Submit;
use crate::console::Console;
use crate::output::{print, quoted};
use crate::run::print_merged;

pub fn submit(args: &Submit, console: &Console) -> Result<()> {
    let plan = Plan::new(args.overrides.load(&args.file)?)?;
    console.notices(plan.notices());
    let options = Options { out: Some(args.destination.of(&args.file, false)), ..console.options.clone() };
    let program =
        std::env::current_exe().map_err(|source| Error::Io { action: "find", path: "this program".into(), source })?;
    let sbatch_arguments: Vec<&str> = args.sbatch.iter().map(String::as_str).collect();
    let submission = Submission::new(plan, &options, args.shards, program, &sbatch_arguments)?;
    if args.dry_run {
        return print_commands(&submission, args.wait);
    }
    if let Some(array_job) = submission.submit_shards()? {
        let before = submission.sweep();
        // The merge must be queued even if nobody reads this.
        let _ = print(&format!(
            "Submitted job {}: {} of {} shards, to train {} and reuse {}. Logs: {}",
            in_words(&array_job),
            submission.missing_shards().len(),
            args.shards,
            count(before.plan().run_count() - before.reused(), "run"),
            before.reused(),
            quoted(&submission.log_folder())
        ));
        let merge_job = submission.submit_merge(&array_job, args.wait)?;
        if !args.wait {
            let out = quoted(before.folder());
            return print(&format!("Submitted job {}, which then merges them into {out}", in_words(&merge_job)));
        }
    } else {
        console.notice("all runs are finished, so there is nothing to submit");
    }
    print_merged(&console.watch(|on_event| submission.collect(on_event))?)
}

fn in_words(job: &str) -> String {
    job.replace(';', " on the cluster ")
}

fn print_commands(submission: &Submission, waits: bool) -> Result<()> {
    if submission.missing_shards().is_empty() {
        return print("All runs are finished, so there is nothing to submit.");
    }
    for arguments in submission.sbatch_calls(waits)? {
        let words: Vec<_> = arguments.iter().map(|argument| quoted(Path::new(argument))).collect();
        print(&format!("sbatch {}", words.join(" ")))?;
    }
    Ok(())
}
