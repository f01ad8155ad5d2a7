//! Finds a run by what a user calls it.

use super::open::Sweep;
use super::run_result::RunResult;
use crate::error::{Error, Result};
use crate::plan::{Id, Run};
use crate::text::list;

/// A search for the start of an id ends after so many, and an error lists so many.
const MOST_MATCHES: usize = 1000;
const MOST_LISTED: usize = 20;

impl Sweep {
    /// A finished run, by the start of its id. `best`, or the start of a configuration's id, gives the first run of
    /// the winner or of that configuration. It is an error if several fit.
    pub fn find(&self, name: &str) -> Result<RunResult<'_>> {
        let run = if name == "best" { self.find_best()? } else { self.find_by_id(name)? };
        RunResult::new(self, run)
            .ok_or_else(|| Error::invalid(format!("the run {} has not finished", run.id()), "run the experiment again"))
    }

    fn find_best(&self) -> Result<Run<'_>> {
        let firsts: Vec<Run> = self.results.winners().filter_map(|config| config.runs().next()).collect();
        if firsts.is_empty() {
            let message = format!("{} has no winner", self.folder.path.display());
            return Err(Error::invalid(message, "`gradsweep show` gives the ranking; name a run by its id"));
        }
        let axes = list(self.plan().per());
        only_one(&firsts, &format!("there are several winners, since {axes} parts the ranking (see `search.per`)"))
    }

    fn find_by_id(&self, name: &str) -> Result<Run<'_>> {
        let prefix = name.to_ascii_lowercase();
        let fits = |id: Id| id.digits().starts_with(prefix.as_bytes());
        let mut matches: Vec<Run> = self.plan().runs().filter(|run| fits(run.id())).take(MOST_MATCHES).collect();
        if matches.is_empty() {
            let configs = self.plan().configs().filter(|config| fits(config.id()));
            matches = configs.filter_map(|config| config.runs().next()).take(MOST_MATCHES).collect();
        }
        if matches.is_empty() {
            let message = format!("{} has no run `{name}`", self.folder.path.display());
            return Err(Error::invalid(message, "give `best`, or the start of an id from runs.csv"));
        }
        only_one(&matches, &format!("several runs start with `{name}`"))
    }
}

/// Named cases that are equal hold the same run, which counts once.
fn only_one<'a>(matches: &[Run<'a>], if_several: &str) -> Result<Run<'a>> {
    if matches.iter().all(|run| run.id() == matches[0].id()) {
        return Ok(matches[0]);
    }
    let lines = matches.iter().take(MOST_LISTED).map(|run| format!("\n  {}  {}", run.id(), run.label()));
    Err(Error::invalid(if_several, format!("name one of them:{}", lines.collect::<String>())))
}
