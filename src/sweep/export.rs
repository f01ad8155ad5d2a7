//! Turns a run into a model.

use super::Sweep;
use crate::error::{Error, Result};
use crate::model::Model;
use crate::plan::Run;
use crate::rank::median;
use crate::runner::Runner;
use crate::train::{Outcome, ScoreSet};

/// A training on the training and validation rows together.
pub struct Refit {
    pub rows: usize,
    pub outcome: Outcome,
    pub scores: ScoreSet,
}

impl Sweep {
    /// The model of the run called `name` or, with `refits`, of its settings trained on more rows.
    pub(crate) fn model(&self, name: &str, refits: bool, runner: &Runner) -> Result<(Run<'_>, Model, Option<Refit>)> {
        let (run, ending) = self.find(name)?;
        let spec = run.config.spec();
        if name == "best" && spec.facts.folds > 1 && !refits {
            let help =
                "add --refit to train the winner on all training and validation rows, or name one fold's run by its id";
            return Err(Error::invalid("under `folds` the winner is one model for each fold", help));
        }
        let mut fold = run.data()?;
        let (parameters, refit) = if refits {
            fold = fold.refitted().into();
            let endings = self.findings.summary(run.config.index).endings();
            let mut best_epochs: Vec<f64> =
                endings.filter_map(|(_, ending)| ending.best_epoch()).map(f64::from).collect();
            let best_epoch = (!best_epochs.is_empty()).then(|| median(&mut best_epochs).ceil() as u32);
            let (outcome, parameters) =
                runner.refit(run, &fold, best_epoch.or((!ending.is_final).then_some(ending.epochs)))?;
            (parameters, Some(Refit { rows: fold.rows[0].len(), outcome, scores: spec.scores() }))
        } else {
            (runner.parameters(&self.findings, run)?, None)
        };
        let parameters = parameters.ok_or_else(|| {
            Error::invalid(format!("the run {} diverged, so there is no model", run.id()), "choose another run")
        })?;
        let (recipe, layers) = (&spec.recipe, spec.recipe.architecture.layers(&parameters));
        Ok((run, Model::new(recipe.architecture.clone(), recipe.precision, layers, &fold, recipe.scales_target), refit))
    }
}
