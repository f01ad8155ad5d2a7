//! A figure as the files that hold it.

use rayon::prelude::*;

use super::chart::{Figure, to_png};
use crate::error::Result;
use crate::store::{FIGURES, ReportFiles};

const LONGEST_STEM: usize = 60;

pub struct Drawing {
    /// Its file's name, without the extension.
    stem: String,
    pub svg: String,
}

pub fn draw_all(figures: &[&Figure]) -> Vec<Drawing> {
    let stems = stems(figures.iter().map(|figure| figure.name.as_str()));
    figures.par_iter().zip(stems).map(|(figure, stem)| Drawing { stem, svg: figure.to_svg() }).collect()
}

impl Drawing {
    /// From the results folder.
    pub fn path(&self, extension: &str) -> String {
        format!("{FIGURES}/{}.{extension}", self.stem)
    }

    /// Without `with_png`, an earlier PNG stays as long as its figure is the same.
    pub fn write(&self, files: &ReportFiles, with_png: bool) -> Result<()> {
        files.write(&self.path("svg"), self.svg.as_bytes())?;
        if with_png {
            return files.write(&self.path("png"), &to_png(&self.svg));
        }
        files.keep_derived(&self.path("png"), &self.path("svg"));
        Ok(())
    }
}

/// Names that any file system, shell and URL takes as they are, and that differ whatever the case of their letters.
fn stems<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut stems = Vec::new();
    for name in names {
        let words = name.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        let mut stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_lowercase();
        stem.truncate(LONGEST_STEM);
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        stems.extend([stem.clone()].into_iter().chain(numbered).find(|stem| !stems.contains(stem)));
    }
    stems
}
