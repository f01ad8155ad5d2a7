//! `report`.

use super::args::Report;
use super::console::{Console, print, quoted};
use crate::error::Result;
use crate::report::{FIGURES, PAGE};
use crate::sweep::Sweep;
use crate::text::count;

pub fn report(args: &Report, console: &Console) -> Result<()> {
    let figures = console.with_runner(|runner| Sweep::report(&args.dir, runner, args.png))?;
    let [page, folder] = [PAGE, FIGURES].map(|name| quoted(&args.dir.join(name)));
    print(&format!("Wrote {page}, and {} in {folder}", count(figures, "figure")))
}
