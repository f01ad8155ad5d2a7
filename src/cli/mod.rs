//! The `gradsweep` command: arguments, progress, printing and exit codes.

mod args;
mod check;
mod console;
mod models;
mod plan;
mod progress;
mod ranking;
mod report;
mod run;
mod show;
mod submit;

use std::io::ErrorKind;
use std::process::ExitCode;
use std::sync::atomic::Ordering;

use clap::{CommandFactory, Parser};

use self::args::{Cli, Command};
use self::console::{Console, print, tell};
use crate::error::{Error, Result};
use crate::sweep::Options;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    /// Diverged runs are results.
    Done = 0,
    CheckFailed = 1,
    /// Bad usage, experiment or data.
    Invalid = 2,
    /// I/O, a locked folder, or missing shards.
    Unfinished = 3,
    Interrupted = 130,
}

impl Exit {
    fn of(error: &Error) -> Self {
        match error {
            Error::Invalid(_) => Self::Invalid,
            Error::Io { source, .. } if source.kind() == ErrorKind::BrokenPipe => Self::Done,
            Error::Io { .. } | Error::Unfinished(_) => Self::Unfinished,
            Error::Interrupted => Self::Interrupted,
        }
    }
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let console =
        Console::new(Options { jobs: cli.jobs.map(usize::from), ..Options::default() }, cli.quiet, cli.verbose);
    // Reading data is parallel too, and keeps to the same number of threads.
    let _ = rayon::ThreadPoolBuilder::new().num_threads(console.options.threads()).build_global();
    let exit = execute(cli.command, &console).unwrap_or_else(|error| {
        console.progress.clear();
        if Exit::of(&error) != Exit::Done {
            tell(&error.to_string());
        }
        Exit::of(&error)
    });
    ExitCode::from(if console.options.interrupt.load(Ordering::Relaxed) { Exit::Interrupted } else { exit } as u8)
}

fn execute(command: Command, console: &Console) -> Result<Exit> {
    match command {
        Command::Check(args) => return check::check(&args, console),
        Command::Run(args) => run::run(&args, console),
        Command::Merge(args) => run::merge(&args, console),
        Command::Plan(args) => plan::plan(&args, console),
        Command::Show(args) => show::show(&args, console),
        Command::Report(args) => report::report(&args, console),
        Command::Submit(args) => submit::submit(&args, console),
        Command::Init(args) => models::init(&args, console),
        Command::Export(args) => models::export(&args, console),
        Command::Predict(args) => models::predict(args, console),
        Command::Schema => print(&crate::config::schema()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "gradsweep", &mut script);
            print(&String::from_utf8_lossy(&script))
        }
    }?;
    Ok(Exit::Done)
}
