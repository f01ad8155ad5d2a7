//! Makes facts and folds from settings, and keeps what it has made.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use xxhash_rust::xxh3::xxh3_128;

use super::cache::Cache;
use super::choices::{DataSeed, Holdout, Scale, Task};
use super::column::Feature;
use super::dataset::Dataset;
use super::digest::{digest, rows_digest};
use super::encode::features_seen;
use super::error::{DataError, Result};
use super::facts::Facts;
use super::read::read_table;
use super::settings::{DataSettings, Dialect, Source, Synthetic};
use super::source::{align, generated_dataset, inline_dataset, probe_classes, table_dataset};
use super::split::{Fold, Partition, is_shuffled};
use super::table::{RawTable, Table};
use crate::data::keys;
use crate::setting::IN_MEMORY;
use crate::setting::Key;
use crate::sync::lock;

struct Loaded {
    dataset: Arc<Dataset>,
    rows_digest: String,
}

type Known = dyn Fn(&DataSettings) -> Option<Arc<Facts>> + Send + Sync;

/// Reads each file once, and caches what is made of it in bounded memory.
#[derive(Default)]
pub struct Catalog {
    in_memory: Option<Table>,
    known: Option<Box<Known>>,
    facts: Mutex<BTreeMap<u128, Arc<Facts>>>,
    file_hashes: Mutex<BTreeMap<PathBuf, String>>,
    tables: Cache<RawTable, 8>,
    datasets: Cache<Loaded, 4>,
    folds: Cache<Fold, 64>,
    formula_classes: Cache<Vec<f64>, 1>,
    warm_digests: Cache<String, 1>,
}

impl Catalog {
    /// Answers `facts` from `known` without touching a file.
    pub fn with_known(known: impl Fn(&DataSettings) -> Option<Arc<Facts>> + Send + Sync + 'static) -> Self {
        Self { known: Some(Box::new(known)), ..Self::default() }
    }

    /// Makes the path [`IN_MEMORY`] name `table`.
    pub fn with_table(table: Table) -> Self {
        Self { in_memory: Some(table), ..Self::default() }
    }

    /// Of the files that have been read.
    pub fn file_hashes(&self) -> BTreeMap<PathBuf, String> {
        lock(&self.file_hashes).clone()
    }

    /// Validates the data and all its folds. Data that follows each run's seed is described as it is with seed 0,
    /// so that a thousand seeds have one set of facts.
    pub fn facts(&self, settings: &DataSettings) -> Result<Arc<Facts>> {
        let key = settings_key(settings);
        if let Some(facts) = self.known.as_ref().and_then(|known| known(settings)) {
            return Ok(facts);
        }
        if let Some(facts) = lock(&self.facts).get(&key) {
            return Ok(facts.clone());
        }
        let seed = data_seed(settings, 0);
        let loaded = self.dataset(settings, seed)?;
        let (partition, features) = divide(&loaded.dataset, settings, seed)?;
        let (digest, uses_seed) = (self.digest(&loaded, settings)?, uses_seed(settings));
        let follows_run_seed = uses_seed && settings.seed == DataSeed::Run;
        let facts = Facts::new(&loaded.dataset, &partition, &features, digest, uses_seed, follows_run_seed);
        Ok(lock(&self.facts).entry(key).or_insert(Arc::new(facts)).clone())
    }

    pub fn fold(&self, settings: &DataSettings, run_seed: u64, fold: u32) -> Result<Arc<Fold>> {
        let seed = data_seed(settings, run_seed);
        self.folds.get(cache_key((settings_key(settings), seed, fold)), Fold::bytes, || {
            let facts = self.facts(settings)?;
            let loaded = self.dataset(settings, seed)?;
            if self.digest(&loaded, settings)? != facts.digest {
                return Err(DataError::changed());
            }
            if fold >= facts.folds {
                let help = format!("use 0 to {}", facts.folds - 1);
                return Err(DataError::new(&keys::FOLDS, format!("there is no fold {fold}"), help));
            }
            let (partition, features) = divide(&loaded.dataset, settings, seed)?;
            Ok(Fold::new(loaded.dataset.clone(), features, partition.rows(fold), settings.scale, partition.label_noise))
        })
    }

    /// A warm start counts only if a network would see other numbers without it.
    fn digest(&self, loaded: &Loaded, settings: &DataSettings) -> Result<String> {
        let of = |loaded: &Loaded, settings| digest(&loaded.rows_digest, settings, uses_seed(settings));
        if settings.warm_start.is_none() {
            return Ok(of(loaded, settings));
        }
        let cold_settings = DataSettings { warm_start: None, task: task(settings), ..settings.clone() };
        let key = cache_key((settings_key(settings), &loaded.rows_digest));
        let digest = self.warm_digests.get(key, String::len, || {
            let seed = data_seed(settings, 0);
            let warm = self.dataset(settings, seed)?;
            Ok(match self.dataset(&cold_settings, seed) {
                Ok(cold) if look_alike(&warm.dataset, &cold.dataset, settings)? => of(&cold, &cold_settings),
                _ => of(loaded, settings),
            })
        })?;
        Ok(String::clone(&digest))
    }

    fn dataset(&self, settings: &DataSettings, seed: u64) -> Result<Arc<Loaded>> {
        let generator_seed = if settings.source.is_drawn() { seed } else { 0 };
        let before_splitting = DataSettings {
            rows: None,
            scale: Scale::None,
            holdout: Holdout::Share(0.0),
            test: 0.0,
            test_rows: 0,
            label_noise: 0.0,
            seed: DataSeed::Fixed(generator_seed),
            ..settings.clone()
        };
        let loaded = self.datasets.get(
            cache_key((settings_key(&before_splitting), has_unknown_rows(settings))),
            |loaded| loaded.dataset.bytes(),
            || self.load(settings, seed),
        );
        if self.datasets.take_evicted() {
            // Folds would keep the evicted datasets alive.
            self.folds.clear();
        }
        loaded
    }

    fn load(&self, settings: &DataSettings, seed: u64) -> Result<Loaded> {
        let with_task = DataSettings { task: task(settings), ..settings.clone() };
        let mut dataset = match &settings.source {
            Source::Inline(rows) => inline_dataset(rows, &with_task)?,
            Source::File(source) => {
                table_dataset(source, &with_task, &|key, path, dialect| self.table(key, path, dialect))?
            }
            Source::Generated(synthetic) => {
                let task = if synthetic.formulas.is_empty() { settings.task } else { with_task.task };
                let probed = || self.probed_classes(synthetic);
                generated_dataset(synthetic, task, seed, has_unknown_rows(settings).then_some(&probed))?
            }
        };
        if let Some(model) = &settings.warm_start {
            align(&mut dataset, model)?;
        }
        Ok(Loaded { rows_digest: rows_digest(&settings.source, &dataset), dataset: Arc::new(dataset) })
    }

    fn probed_classes(&self, synthetic: &Synthetic) -> Result<Vec<f64>> {
        let key = cache_key((synthetic.formulas[0].to_string(), &synthetic.values));
        Ok(self.formula_classes.get(key, |classes| 8 * classes.len(), || probe_classes(synthetic))?.to_vec())
    }

    /// `key` is the setting that names the file.
    fn table(&self, key: &'static Key, path: &Path, dialect: &Dialect) -> Result<Arc<RawTable>> {
        if path.as_os_str() == IN_MEMORY {
            let Some(table) = &self.in_memory else {
                let message = "the experiment's table was given in memory, and it is not at hand here";
                let help = format!(
                    "do this from the program that has the table, or save it as a file and set `{key}` to that"
                );
                return Err(DataError::new(key, message, help));
            };
            return Ok(table.0.clone());
        }
        let read = || {
            let (table, hash) = read_table(path, dialect)?;
            lock(&self.file_hashes).insert(path.to_owned(), hash);
            Ok(table)
        };
        self.tables.get(cache_key((path, dialect)), RawTable::bytes, read).map_err(|error| error.for_file(key))
    }
}

/// Never stored, so it may follow the `Debug` output.
fn cache_key(value: impl Debug) -> u128 {
    xxh3_128(format!("{value:?}").as_bytes())
}

fn settings_key(settings: &DataSettings) -> u128 {
    // JSON cannot hold a path that is not Unicode.
    serde_json::to_vec(settings).map_or_else(|_| cache_key(settings), |json| xxh3_128(&json))
}

/// Unless it is stated, that of a warm start.
fn task(settings: &DataSettings) -> Option<Task> {
    let model = settings.warm_start.as_ref();
    settings.task.or(model.map(|model| if model.classes.is_empty() { Task::Regression } else { Task::Classification }))
}

/// Whether fitting to the `cold` dataset gives, in every fold and at every seed, what the `warm` one was given.
fn look_alike(warm: &Arc<Dataset>, cold: &Arc<Dataset>, settings: &DataSettings) -> Result<bool> {
    let fits_rows = matches!(settings.scale, Scale::Standard | Scale::MinMax)
        || cold.has_missing
        || warm.warm_start.as_ref().is_some_and(|model| model.target_scaling.is_some());
    if fits_rows && uses_seed(settings) && settings.seed == DataSeed::Run {
        return Ok(false);
    }
    let seed = data_seed(settings, 0);
    let (partition, features) = divide(warm, settings, seed)?;
    let Ok((cold_partition, cold_features)) = divide(cold, settings, seed) else { return Ok(false) };
    Ok((0..partition.folds).all(|fold| {
        let (scale, noise) = (settings.scale, partition.label_noise);
        let fitted = Fold::new(cold.clone(), cold_features.clone(), cold_partition.rows(fold), scale, noise);
        fitted.looks_like(&Fold::new(warm.clone(), features.clone(), partition.rows(fold), scale, noise))
    }))
}

fn uses_seed(settings: &DataSettings) -> bool {
    is_shuffled(settings) || settings.source.is_drawn() || settings.label_noise > 0.0
}

/// Whether runs see random rows that planning does not.
fn has_unknown_rows(settings: &DataSettings) -> bool {
    let is_random = matches!(&settings.source, Source::Generated(synthetic) if synthetic.has_random_inputs());
    is_random && (settings.seed == DataSeed::Run || settings.source.is_stream())
}

fn data_seed(settings: &DataSettings, run_seed: u64) -> u64 {
    match settings.seed {
        _ if !uses_seed(settings) => 0,
        DataSeed::Fixed(seed) => seed,
        DataSeed::Run => run_seed,
    }
}

/// Every fold and seed gets the same inputs: one for each category that can be in their training rows.
fn divide(dataset: &Dataset, settings: &DataSettings, seed: u64) -> Result<(Partition, Vec<Feature>)> {
    let partition = Partition::new(dataset, settings, seed)?;
    let features = features_seen(dataset, |row| settings.seed == DataSeed::Run || partition.ever_trains(row));
    Ok((partition, features))
}
