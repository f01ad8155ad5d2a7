//! `run` and `merge`.

use std::collections::HashSet;
use std::time::Instant;

use gradsweep::text::{count, printable};
use gradsweep::{Error, Options, Plan, Result, Sweep};

use crate::args::{Merge, Run};
use crate::console::Console;
use crate::output::{print, quoted, tell};
use crate::ranking::ranking;

const RANKING_ROWS: usize = 10;

pub fn run(args: &Run, console: &Console) -> Result<()> {
    let (is_several, mut outs) = (args.files.len() > 1, HashSet::new());
    if let Some(file) = args.files.iter().find(|file| !outs.insert(args.destination.of(file, is_several))) {
        return Err(Error::invalid(
            format!("{} would share its results folder with another file of that name", file.display()),
            "run them one at a time, each with its own --out",
        ));
    }
    // A mistake in the last file should not wait for the first to train.
    let plans = args.files.iter().map(|file| Plan::new(args.overrides.load(file)?)).collect::<Result<Vec<_>>>()?;
    console.catch_signals();
    for (place, (file, plan)) in args.files.iter().zip(plans).enumerate() {
        let (started, out) = (Instant::now(), args.destination.of(file, is_several));
        let title =
            plan.experiment().description().map(String::from).or(is_several.then(|| file.display().to_string()));
        let options =
            Options { out: Some(out.clone()), fresh: args.fresh, shard: args.shard, ..console.options.clone() };
        let sweep = console.watch(|on_event| Sweep::run(plan, &options, on_event));
        if let Err(Error::Interrupted) = sweep {
            tell(&format!("What finished is in {}; the same command continues from there.", quoted(&out)));
        }
        let sweep = sweep?;
        let work = format!(
            "Trained {} and reused {} in {:.2} s.",
            count(sweep.trained(), "run"),
            sweep.reused(),
            started.elapsed().as_secs_f64()
        );
        let title = title.map_or_else(String::new, |title| {
            format!("{}{}\n\n", if place > 0 { "\n" } else { "" }, printable(title.trim()))
        });
        let printed = print(&match args.shard {
            Some(shard) => format!("Shard {shard}: {work} When all are done: gradsweep merge {}", quoted(&out)),
            None => format!("{title}{}\n{work} Results: {}", ranking(&sweep, RANKING_ROWS), quoted(&out)),
        });
        // A closed pipe is no reason to leave the other files untrained.
        if place + 1 == args.files.len() {
            printed?;
        }
    }
    Ok(())
}

pub fn merge(args: &Merge, console: &Console) -> Result<()> {
    print_merged(&console.watch(|on_event| Sweep::merge(&args.dir, &args.others, &console.options, on_event))?)
}

pub fn print_merged(sweep: &Sweep) -> Result<()> {
    print(&format!("{}\nResults: {}", ranking(sweep, RANKING_ROWS), quoted(sweep.folder())))
}
