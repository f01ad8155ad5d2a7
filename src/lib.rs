//! Declarative, repeatable hyperparameter sweeps for small neural networks.
//!
//! An [`Experiment`] is the TOML of the `gradsweep` command. A [`Plan`] expands it into runs and checks them against
//! the data, and a [`Sweep`] trains them or reads them from a results folder.
//!
//! ```
//! use gradsweep::{Event, Experiment, Options, Plan, Sweep};
//!
//! let toml = r#"
//!     data = { x = [[-1], [1]], y = [-2, 2] }
//!     model = { init = 0, bias = false }
//!     train = { optimizer = "sgd", batch_size = "full" }
//!     sweep.train.learning_rate = [0.1, 0.25]
//! "#;
//! let plan = Plan::new(Experiment::from_toml(toml, &["train.epochs=10"])?)?;
//! assert_eq!(plan.run_count(), 2);
//!
//! let sweep = Sweep::run(plan, &Options::default(), |event| {
//!     if let Event::Progress { finished, .. } = event {
//!         eprintln!("{finished} runs have ended");
//!     }
//! })?;
//!
//! // Each epoch multiplies the error by 1 - 2 x rate.
//! let best = sweep.winners()[0][0];
//! assert_eq!(best.axis("train.learning_rate").as_deref(), Some("0.25"));
//! assert_eq!(best.metric("train_loss"), Some(4.0 * 0.5f64.powi(20)));
//! # Ok::<(), gradsweep::Error>(())
//! ```

#![warn(missing_docs)]

mod check;
#[doc(hidden)]
pub mod cli;
mod cluster;
mod config;
mod data;
mod error;
mod math;
mod memory;
mod model;
mod nn;
mod plan;
mod rank;
mod report;
mod runner;
mod search;
mod starter;
mod store;
mod sweep;
mod sync;
mod text;
mod train;

pub use check::Verdict;
pub use config::Experiment;
pub use data::{Dialect, Table, TableBuilder};
pub use error::{Diagnostic, Error, Result};
pub use model::{Predicted, Predictions};
pub use plan::{Plan, Shard};
pub use runner::Event;
pub use sweep::{Options, RunResult, Sweep};
