//! The front door: settings in, facts and folds out.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use xxhash_rust::xxh3::xxh3_128;

use super::cache::Cache;
use super::dataset::Dataset;
use super::error::{DataError, Result};
use super::facts::Facts;
use super::feature::Feature;
use super::file::{self, Request};
use super::fit::features_seen;
use super::fold::Fold;
use super::generate::Recipe;
use super::inline;
use super::read::read_table;
use super::settings::{DataSeed, DataSettings, FileSource, Holdout, Scale, Source};
use super::split::{self, Split};
use super::table::Table;
use crate::sync::lock;

struct Loaded {
    dataset: Arc<Dataset>,
    /// Stands for the rows in a digest.
    content: String,
}

/// Reads each file once, and caches what is made of it in bounded memory.
#[derive(Default)]
pub struct Catalog {
    facts: Mutex<BTreeMap<String, Arc<Facts>>>,
    file_hashes: Mutex<BTreeMap<PathBuf, String>>,
    tables: Cache<Table, 8>,
    datasets: Cache<Loaded, 4>,
    folds: Cache<Fold, 64>,
}

impl Catalog {
    /// Answers `facts` from `known` without touching a file.
    pub fn with_known(known: BTreeMap<String, Arc<Facts>>) -> Self {
        Self { facts: Mutex::new(known), ..Self::default() }
    }

    /// All facts so far, by a hash of their settings. Paths count as they are written.
    pub fn known(&self) -> BTreeMap<String, Arc<Facts>> {
        lock(&self.facts).clone()
    }

    /// Of the files that have been read.
    pub fn file_hashes(&self) -> BTreeMap<PathBuf, String> {
        lock(&self.file_hashes).clone()
    }

    /// Validates the data and all its folds. Data that follows each run's seed is described as it is with seed 0,
    /// so that a thousand seeds have one set of facts.
    pub fn facts(&self, settings: &DataSettings) -> Result<Arc<Facts>> {
        let key = format!("{:032x}", settings_key(settings));
        if let Some(facts) = lock(&self.facts).get(&key) {
            return Ok(facts.clone());
        }
        let seed = data_seed(settings, 0);
        let loaded = self.dataset(settings, seed)?;
        let (split, features) = divide(&loaded.dataset, settings, seed)?;
        let facts = Facts::new(&loaded.dataset, &split, &features, digest(&loaded, settings), uses_seed(settings))?;
        Ok(lock(&self.facts).entry(key).or_insert(Arc::new(facts)).clone())
    }

    pub fn fold(&self, settings: &DataSettings, run_seed: u64, fold: u32) -> Result<Arc<Fold>> {
        let seed = data_seed(settings, run_seed);
        self.folds.get(hash((settings_key(settings), seed, fold)), Fold::bytes, || {
            let facts = self.facts(settings)?;
            let loaded = self.dataset(settings, seed)?;
            if digest(&loaded, settings) != facts.digest {
                let message = "the data has changed since these results were made";
                return Err(DataError::in_file(message, "restore the data, or run the experiment again"));
            }
            if fold >= facts.folds {
                let help = format!("use 0 to {}", facts.folds - 1);
                return Err(DataError::new("data.folds", format!("there is no fold {fold}"), help));
            }
            let (split, features) = divide(&loaded.dataset, settings, seed)?;
            Ok(Fold::new(loaded.dataset.clone(), features, split.rows(fold), settings.scale))
        })
    }

    fn dataset(&self, settings: &DataSettings, seed: u64) -> Result<Arc<Loaded>> {
        let generator_seed = if recipe(settings).is_some_and(Recipe::uses_seed) { seed } else { 0 };
        let before_splitting = DataSettings {
            rows: None,
            scale: Scale::None,
            holdout: Holdout::Share(0.0),
            test: 0.0,
            seed: DataSeed::Fixed(generator_seed),
            ..settings.clone()
        };
        let loaded = self.datasets.get(
            settings_key(&before_splitting),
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
        let dataset = match &settings.source {
            Source::Inline(rows) => inline::dataset(rows, settings)?,
            Source::File(source) => self.read(source, settings)?,
            &Source::Generated { generator, rows, inputs, noise } => {
                let recipe = Recipe { generator, rows, inputs, noise };
                let dataset = Arc::new(recipe.dataset(settings.task, seed)?);
                let content = format!("{} {}", recipe.identity(), dataset.labels.class_names().len());
                return Ok(Loaded { dataset, content });
            }
        };
        Ok(Loaded { content: format!("{:x}", dataset.content_hash()), dataset: Arc::new(dataset) })
    }

    fn read(&self, source: &FileSource, settings: &DataSettings) -> Result<Dataset> {
        let (main, others) = file::requests(source);
        let (table, [targets, test, test_targets]) = std::thread::scope(|scope| {
            let others =
                others.each_ref().map(|request| request.as_ref().map(|request| scope.spawn(|| self.table(request))));
            let table = self.table(&main);
            let join = |thread: std::thread::ScopedJoinHandle<_>| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            (table, others.map(|thread| thread.map(join).transpose()))
        });
        file::dataset(&*table?, &[targets?, test?, test_targets?], source, settings)
    }

    fn table(&self, request: &Request) -> Result<Arc<Table>> {
        let read = || {
            let (table, hash) = read_table(request.path, &request.dialect)?;
            lock(&self.file_hashes).insert(request.path.to_owned(), hash);
            Ok(table)
        };
        self.tables
            .get(hash((request.path, &request.dialect)), Table::bytes, read)
            .map_err(|error| error.for_file(request.key))
    }
}

fn hash(value: impl Debug) -> u128 {
    xxh3_128(format!("{value:?}").as_bytes())
}

fn settings_key(settings: &DataSettings) -> u128 {
    // JSON cannot hold a path that is not Unicode.
    serde_json::to_vec(settings).map_or_else(|_| hash(settings), |json| xxh3_128(&json))
}

fn recipe(settings: &DataSettings) -> Option<Recipe> {
    match settings.source {
        Source::Generated { generator, rows, inputs, noise } => Some(Recipe { generator, rows, inputs, noise }),
        _ => None,
    }
}

fn uses_seed(settings: &DataSettings) -> bool {
    split::uses_seed(settings) || recipe(settings).is_some_and(Recipe::uses_seed)
}

fn data_seed(settings: &DataSettings, run_seed: u64) -> u64 {
    match settings.seed {
        _ if !uses_seed(settings) => 0,
        DataSeed::Fixed(seed) => seed,
        DataSeed::Run => run_seed,
    }
}

/// Every fold and seed gets the same inputs: one for each category that can be in their training rows.
fn divide(dataset: &Dataset, settings: &DataSettings, seed: u64) -> Result<(Split, Vec<Feature>)> {
    let split = Split::new(dataset, settings, seed)?;
    let features = features_seen(dataset, |row| settings.seed == DataSeed::Run || split.ever_trains(row));
    Ok((split, features))
}

fn digest(loaded: &Loaded, settings: &DataSettings) -> String {
    let DataSettings { rows, scale, holdout, test, seed, .. } = settings;
    let parts = serde_json::json!([loaded.content, rows, scale, holdout, test, uses_seed(settings).then_some(seed)]);
    format!("{:032x}", xxh3_128(parts.to_string().as_bytes()))
}
