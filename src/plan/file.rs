//! A plan as JSON, from which it comes back with no data, no defaults and no search.
//!
//! This is `plan.json` of the results folder's format. A field can be added, with a default, but none can change.

use std::path::{Path, absolute};
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::family::{Family, RunShape};
use super::grid::{Grid, Role};
use super::id::Id;
use super::layout::{Configs, Edition, Plan};
use super::shared::SharedSettings;
use crate::config::{
    Experiment, Inputs, Intent, MAX_RUNS, Method, Objective, ResolvedSettings, Seeds, find_name, train,
};
use crate::data::{Catalog, Facts};
use crate::error::Origin;
use crate::setting::{FilePath, Name, Node, Spelling, Value};
use crate::train::{CurvePoints, ScoreSet};

#[derive(Serialize, Deserialize)]
struct PlanFile {
    /// As TOML. It gives the axes, the search, the output and the checks.
    experiment: String,
    digest: String,
    ranked_by: String,
    /// Places among the axes.
    ranked_per: Vec<usize>,
    #[serde(default)]
    comparable_within: Option<Vec<usize>>,
    #[serde(default)]
    edition: Edition,
    scores: Vec<String>,
    has_curves: bool,
    notices: Vec<String>,
    axes: Vec<AxisFile>,
    datasets: Vec<Arc<Facts>>,
    /// What the families' settings differ from.
    settings: SettingsFile,
    /// Numbered like points, but by the axes that make families, and there by their different values.
    families: Vec<Option<FamilyFile>>,
    seeds: Vec<Seeds>,
    /// Stretches of neighbouring points: the first, how many, and their place in `seeds`. A point counts through the
    /// dimensions of a grid, the last fastest, or through the draws of a search.
    configurations: Vec<[u32; 3]>,
    /// By configuration, under halving.
    pruned_at: Vec<Option<u32>>,
    /// Whether a search has found no more configurations to try.
    is_exhausted: bool,
}

#[derive(Serialize, Deserialize)]
struct AxisFile {
    makes_families: bool,
    /// Unless the experiment says them all.
    values: Option<Vec<Json>>,
}

#[derive(Serialize, Deserialize)]
struct FamilyFile {
    id: String,
    #[serde(default)]
    trajectory: Option<String>,
    dataset: usize,
    #[serde(flatten)]
    shape: RunShape,
    settings: SettingsFile,
    /// Of its hyperparameters. The experiment gives their variables.
    #[serde(default, skip_serializing_if = "SettingsFile::is_empty")]
    formulas: SettingsFile,
}

/// With null for a setting that does not apply.
type SettingsFile = serde_json::Map<String, Json>;

/// A results folder can move with its project or without it, so a path has both of its ends.
#[derive(Serialize, Deserialize)]
struct PathFile {
    written: String,
    from_folder: String,
    absolute: String,
}

fn encode(value: &Value, spell: Spelling) -> Json {
    let Value::Path(path) = value else { return value.to_json() };
    // A location may lead through a results folder, which is what may move.
    let absolute =
        path.location.canonicalize().map_or_else(|_| path.as_absolute(), |direct| direct.display().to_string());
    serde_json::json!(PathFile { written: path.as_written(), from_folder: spell(path), absolute })
}

fn decode(json: &Json, folder: &Path) -> Option<Value> {
    if !json.is_object() {
        return Some(Value::from_json(json));
    }
    let path = PathFile::deserialize(json).ok()?;
    let mut location = absolute(folder.join(path.from_folder)).ok()?;
    if !location.exists() && Path::new(&path.absolute).exists() {
        location = path.absolute.into();
    }
    Some(Value::Path(FilePath { written: path.written, location }.into()))
}

fn encode_settings<'a>(settings: impl Iterator<Item = (Name, Option<&'a Value>)>, spell: Spelling) -> SettingsFile {
    settings.map(|(name, value)| (name.to_string(), value.map_or(Json::Null, |value| encode(value, spell)))).collect()
}

fn decode_settings(file: &SettingsFile, folder: &Path) -> Option<Vec<(Name, Option<Value>)>> {
    let mut settings = Vec::new();
    for (name, json) in file {
        let name = find_name(name)?;
        let value = if json.is_null() { None } else { Some(decode(json, folder)?) };
        let is_sound =
            |value: &Value| value.is_none() || (name.kind().accepts(value) && !name.kind().has_formulas(value));
        if !value.as_ref().is_none_or(is_sound) {
            return None;
        }
        settings.push((name, value));
    }
    Some(settings)
}

/// `None` unless each is of a hyperparameter that the family has.
fn decode_formulas(file: &SettingsFile, family: &Family) -> Option<Vec<(Name, Node)>> {
    let mut formulas = Vec::new();
    for (name, json) in file {
        let name = find_name(name)?;
        family.settings.get(name)?.as_number().filter(|_| train::is_hyperparameter(name))?;
        formulas.push((name, Node { value: Value::text(json.as_str()?), origin: Origin::nowhere() }));
    }
    Some(formulas)
}

fn encode_id(id: Id) -> String {
    format!("{:032x}", id.0)
}

fn decode_id(text: &str) -> Option<Id> {
    u128::from_str_radix(text, 16).ok().map(Id)
}

impl Plan {
    /// `spell` gives a path from the folder that is to hold it, as it has for the text of `experiment`.
    pub(crate) fn to_json(&self, experiment: &str, spell: Spelling) -> String {
        let mut datasets = IndexMap::new();
        let mut encode_family = |family: &Family| {
            let differences = family.settings.differences.iter().map(|(name, value)| (*name, value.as_ref()));
            FamilyFile {
                id: encode_id(family.id),
                trajectory: family.trajectory.map(encode_id),
                dataset: datasets.insert_full(Arc::as_ptr(&family.facts), family.facts.clone()).0,
                shape: family.shape.clone(),
                settings: encode_settings(differences, spell),
                formulas: encode_settings(
                    family.written_formulas().map(|(name, node)| (name, Some(&node.value))),
                    spell,
                ),
            }
        };
        let mut families: Vec<_> =
            self.families.iter().map(|family| family.as_deref().map(&mut encode_family)).collect();
        families.truncate(families.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        let base = self.families().take(1).flat_map(|family| family.settings.base.iter());
        let stretches = self.configs.entries.chunk_by(|a, b| a.point + 1 == b.point && a.seed_list == b.seed_list);
        let file = PlanFile {
            experiment: experiment.into(),
            digest: encode_id(self.digest),
            ranked_by: self.objective.to_string(),
            ranked_per: self.per.clone(),
            comparable_within: self.comparable_within.clone(),
            edition: self.edition,
            scores: self.scores.iter().map(|score| score.to_string()).collect(),
            has_curves: self.recording.points != CurvePoints::None,
            notices: self.notices.clone(),
            axes: (0..self.grid.values.len()).map(|axis| self.encode_axis(axis, spell)).collect(),
            datasets: datasets.into_values().collect(),
            settings: encode_settings(base.map(|(name, value)| (name, Some(value))), spell),
            families,
            seeds: self.configs.seed_lists.clone(),
            configurations: stretches
                .map(|stretch| [stretch[0].point, stretch.len() as u32, stretch[0].seed_list])
                .collect(),
            is_exhausted: self.is_exhausted,
            pruned_at: self.pruned_at.iter().map(|&epoch| (epoch != u32::MAX).then_some(epoch)).collect(),
        };
        serde_json::to_string(&file).expect("all keys are text") + "\n"
    }

    fn encode_axis(&self, axis: usize, spell: Spelling) -> AxisFile {
        let values = self.axis_values(axis);
        let listed = if self.experiment.search.method != Method::Grid {
            self.configs.entries.last().map(|last| &values[..=last.point as usize])
        } else {
            // The folder's experiment has paths from there, and the tables have them as they were written.
            self.experiment.axes()[axis].name().is_some_and(|name| name.kind().takes_paths()).then_some(values)
        };
        AxisFile {
            makes_families: self.grid.roles[axis] == Role::Structure,
            values: listed.map(|values| values.iter().map(|value| encode(value, spell)).collect()),
        }
    }

    /// `None` if `json` is damaged.
    pub(crate) fn from_json(json: &[u8], folder: &Path) -> Option<Self> {
        let file: PlanFile = serde_json::from_slice(json).ok()?;
        let experiment = Experiment::from_toml_in(&file.experiment, folder).ok()?;
        let grid = file.grid(&experiment, folder)?;
        let families = file.families(&experiment, &grid, folder)?;
        let configs = file.configs(&grid, &families)?;
        let mut scores = ScoreSet::default();
        for name in &file.scores {
            scores = scores.with(name.parse().ok()?);
        }
        let is_whole =
            file.ranked_per.iter().chain(file.comparable_within.iter().flatten()).all(|&axis| axis < file.axes.len())
                && [0, configs.entries.len()].contains(&file.pruned_at.len());
        is_whole.then_some(Self {
            recording: experiment.output.recording(file.has_curves),
            experiment: Arc::new(experiment),
            inputs: file.edition.inputs(Inputs::new(Intent::Reading, Catalog::default())),
            grid,
            families,
            configs,
            draws: Vec::new(),
            pruned_at: file.pruned_at.iter().map(|epoch| epoch.unwrap_or(u32::MAX)).collect(),
            is_exhausted: file.is_exhausted,
            twins: Vec::new(),
            digest: decode_id(&file.digest)?,
            objective: Objective::named(&file.ranked_by)?,
            per: file.ranked_per,
            comparable_within: file.comparable_within,
            edition: file.edition,
            scores,
            notices: file.notices,
        })
    }
}

impl PlanFile {
    fn grid(&self, experiment: &Experiment, folder: &Path) -> Option<Grid> {
        let (mut values, mut roles) = (Vec::new(), Vec::new());
        for (place, axis) in experiment.axes().iter().enumerate() {
            let file = self.axes.get(place)?;
            values.push(match &file.values {
                Some(listed) => listed.iter().map(|json| decode(json, folder)).collect::<Option<_>>()?,
                None => axis.values().ok()?,
            });
            roles.push(if file.makes_families { Role::Structure } else { Role::of(axis.name()?) });
        }
        let all_axes = [(0..values.len()).collect()];
        let groups = if experiment.search.method == Method::Grid { &experiment.dimensions[..] } else { &all_axes };
        let is_even = |group: &Vec<usize>| {
            group
                .first()
                .is_some_and(|&first| group.iter().all(|&axis| values[axis].len() == values[first].len().max(1)))
        };
        if self.axes.len() != values.len() || !groups.iter().all(is_even) {
            return None;
        }
        Grid::with_roles(experiment, values, roles, groups).ok()
    }

    fn families(&self, experiment: &Experiment, grid: &Grid, folder: &Path) -> Option<Vec<Option<Arc<Family>>>> {
        let mut base = ResolvedSettings::default();
        for (name, value) in decode_settings(&self.settings, folder)? {
            base.set(name, value?);
        }
        let (base, mut families) = (Arc::new(base), vec![None; grid.families as usize]);
        for (place, file) in self.families.iter().enumerate() {
            let Some(FamilyFile { id, trajectory, dataset, shape, settings, formulas }) = file else { continue };
            if !shape.architecture.is_consistent() {
                return None;
            }
            let settings = SharedSettings { base: base.clone(), differences: decode_settings(settings, folder)? };
            let facts = self.datasets.get(*dataset)?.clone();
            let trajectory = trajectory.as_deref().and_then(decode_id);
            let family =
                Family::described(decode_id(id)?, trajectory, facts, shape.clone(), settings, experiment.axes());
            let (slot, formulas) = (families.get_mut(place)?, decode_formulas(formulas, &family)?);
            *slot =
                Some(Arc::new(family.with_formulas(experiment, grid, grid.first_point(place as u32), &formulas).ok()?));
        }
        Some(families)
    }

    fn configs(&self, grid: &Grid, families: &[Option<Arc<Family>>]) -> Option<Configs> {
        let mut configs = Configs { seed_lists: self.seeds.clone(), ..Configs::default() };
        for &[first, count, seed_list] in &self.configurations {
            let seeds = self.seeds.get(seed_list as usize)?.count();
            for point in first..first.checked_add(count).filter(|&end| end <= grid.points)? {
                let folds = families[grid.family(point)].as_ref()?.shape.folds.len() as u32;
                let runs = seeds.checked_mul(folds).filter(|&runs| runs > 0)?;
                if u64::from(configs.runs) + u64::from(runs) > MAX_RUNS {
                    return None;
                }
                configs.push(point, seed_list, runs);
            }
        }
        Some(configs).filter(|configs| configs.runs > 0)
    }
}
