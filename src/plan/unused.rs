//! Finds what an experiment says that none of its runs would use.

use super::Plan;
use crate::config::{Axis, Experiment, Name, Reading, Value};
use crate::error::{Error, Origin};

/// A setting or an axis, as written.
pub struct Written<'a> {
    pub name: Name,
    pub origin: &'a Origin,
    /// The axis and the name of the case that holds it.
    case: Option<(usize, Value)>,
}

pub fn written(experiment: &Experiment) -> Vec<Written<'_>> {
    let mut groups = vec![(None, &experiment.document.settings)];
    let mut written = Vec::new();
    for (place, axis) in experiment.axes().iter().enumerate() {
        match axis.name {
            Some(name) if !axis.corners().iter().all(Value::is_none) => {
                written.push(Written { name, origin: &axis.origin, case: None })
            }
            _ => groups.extend(axis.corners().into_iter().map(|name| Some((place, name))).zip(&axis.cases)),
        }
    }
    for (case, settings) in groups {
        let set = settings.iter().filter(|setting| !setting.node.value.is_none());
        written.extend(set.map(|setting| Written { name: setting.name, origin: &setting.origin, case: case.clone() }));
    }
    written.sort_by_key(|written| (written.origin.source.layer, written.origin.span.start));
    written
}

/// Notices of settings that apply, but whose value an axis always replaces. A later layer may do that unremarked.
pub fn overridden(experiment: &Experiment) -> Vec<String> {
    let notice = |written: Written| {
        let replaces = |name: Name, origin: &Origin| {
            name.replaces(written.name)
                && origin.source.layer <= written.origin.source.layer
                && !written.is(name, origin)
        };
        let in_every_case = |axis: &Axis| {
            axis.cases.iter().all(|case| case.iter().any(|setting| replaces(setting.name, &setting.origin)))
        };
        let is_axis = experiment.axes().iter().any(|axis| axis.name.is_some_and(|name| written.is(name, &axis.origin)));
        let axis = experiment.axes().iter().filter(|_| !is_axis).find(|axis| match axis.name {
            Some(name) => replaces(name, &axis.origin),
            None => written.case.is_none() && written.name.item.is_none() && in_every_case(axis),
        })?;
        Some(format!(
            "{}: no run uses this value of `{}`, because the axis `{}` overrides it",
            written.origin, written.name, axis.label
        ))
    };
    written(experiment).into_iter().filter_map(notice).collect()
}

impl Written<'_> {
    pub fn is_used<'a>(&self, reading: &Reading, chosen: impl Fn(usize) -> &'a Value) -> bool {
        self.case.as_ref().is_none_or(|(axis, name)| chosen(*axis) == name) && reading.get(self.name).is_some()
    }

    pub fn is(&self, name: Name, origin: &Origin) -> bool {
        self.name == name && self.origin.source.layer == origin.source.layer && self.origin.span == origin.span
    }

    pub fn error(&self) -> Error {
        let help = match self.name.key.applies {
            "" => "remove it".into(),
            applies => format!("it applies only {applies}; remove it, or change what keeps it from applying"),
        };
        self.origin.error(format!("no run uses `{}`", self.name), help)
    }
}

impl Plan {
    pub(super) fn unused(&self) -> Vec<Written<'_>> {
        let families: Vec<_> = self.live_families().collect();
        let is_unused = |(place, written): &(usize, Written)| {
            // A case that `exclude` or a search leaves out takes its settings with it.
            let is_absent = written
                .case
                .as_ref()
                .is_some_and(|(axis, name)| families.iter().all(|(point, _)| self.grid.value(*point, *axis) != name));
            !is_absent
                && self.experiment.reading.get(written.name).is_none()
                && !families.iter().any(|(_, family)| family.uses[*place])
        };
        written(&self.experiment).into_iter().enumerate().filter(is_unused).map(|(_, written)| written).collect()
    }
}
