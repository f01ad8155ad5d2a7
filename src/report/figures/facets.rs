//! Which configurations get a line in the figures of training, and in which panel.

use crate::plan::Run;
use crate::rank::Standing;
use crate::report::analysis::Analysis;
use crate::report::chart::{Figure, Stroke, Symbol};
use crate::report::factor::{FEW_LEVELS, Factor};
use crate::report::sample::evenly_spaced;
use crate::text::{counted, grouped};

pub const MOST_PANELS: usize = 6;
const MOST_LINES: usize = 13;
const BEST_TRIALS: usize = 5;
pub const MOST_RUNS_IN_A_LINE: usize = 200;

pub struct Line {
    pub config: u32,
    pub stroke: Stroke,
    pub label: String,
    /// Its place in the legend.
    order: usize,
}

/// What one panel shows.
pub struct Facet {
    pub title: String,
    pub lines: Vec<Line>,
}

pub struct Facets {
    pub panels: Vec<Facet>,
    legend_title: String,
    /// How they were chosen.
    choice: String,
    /// Says so, unless they are all.
    caption: Option<String>,
}

/// The finished runs whose curves make a configuration's line.
pub fn runs_in_line<'a>(analysis: &Analysis<'a>, config: u32) -> Vec<Run<'a>> {
    let outcomes = analysis.results.summary(config).outcomes();
    outcomes.take(MOST_RUNS_IN_A_LINE).map(|(run, _)| analysis.results.plan.run(run)).collect()
}

/// Where each group has a panel, and there are too many.
fn groups_shown(analysis: &Analysis) -> String {
    let groups = analysis.results.groups().count();
    if groups > MOST_PANELS { format!(", in {MOST_PANELS} of the {} groups", grouped(groups)) } else { String::new() }
}

impl Facets {
    pub fn new(analysis: &Analysis) -> Self {
        let count = analysis.results.standings.len();
        let mut facets = match analysis.by_influence().into_iter().find(|factor| !factor.is_per) {
            _ if analysis.is_search() && analysis.factors.iter().any(|factor| factor.is_ranked) => {
                Self::best_trials(analysis)
            }
            Some(lead) if count > MOST_LINES || count > FEW_LEVELS && analysis.factors.len() > 1 => {
                Self::slices(analysis, lead)
            }
            _ => Self::in_one_panel(analysis),
        };
        let shown = facets.lines().count();
        if shown < count {
            facets.caption = Some(format!("{shown} of {}: {}.", counted(count, "configuration"), facets.choice));
        }
        facets
    }

    fn in_one_panel(analysis: &Analysis) -> Self {
        let factors = &analysis.factors;
        let levels = |config: u32| factors.iter().map(move |factor| (factor, factor.level(config)));
        let mut configs: Vec<u32> = analysis.results.standings.iter().map(|standing| standing.config).collect();
        configs.sort_by_cached_key(|&config| levels(config).map(|(_, level)| level).collect::<Vec<_>>());
        let configs = evenly_spaced(&configs, MOST_LINES);
        let is_ordered = matches!(&factors[..], [only] if only.is_continuous());
        let line = |(order, &config): (usize, &u32)| {
            let label = levels(config).map(|(factor, level)| factor.name(level)).collect::<Vec<_>>().join(", ");
            Line { config, stroke: Stroke::series(order, configs.len(), is_ordered), label, order }
        };
        Self {
            panels: vec![Facet { title: String::new(), lines: configs.iter().enumerate().map(line).collect() }],
            legend_title: factors.iter().map(|factor| factor.label.as_str()).collect::<Vec<_>>().join(", "),
            choice: "evenly spaced ones".into(),
            caption: None,
        }
    }

    /// The best trials of each group.
    fn best_trials(analysis: &Analysis) -> Self {
        let groups: Vec<_> = analysis.results.groups().collect();
        let panel = |group: &[Standing]| {
            let line = |(order, standing): (usize, &Standing)| {
                let trial = if groups.len() == 1 { format!(" (trial {})", standing.config + 1) } else { String::new() };
                let stroke = Stroke::series(order, FEW_LEVELS, false);
                Line { config: standing.config, stroke, label: format!("{}{trial}", standing.rank), order }
            };
            let lines = group.iter().take(BEST_TRIALS).enumerate().map(line).collect();
            Facet { title: analysis.per_label(group[0].config), lines }
        };
        let panels = evenly_spaced(&groups, MOST_PANELS).into_iter().map(panel).collect();
        let choice = format!("the best{}", groups_shown(analysis));
        Self { panels, legend_title: "rank".into(), choice, caption: None }
    }

    /// In each panel, the configurations that differ from its best one only in `lead`.
    fn slices(analysis: &Analysis, lead: &Factor) -> Self {
        let others: Vec<&Factor> =
            analysis.by_influence().into_iter().filter(|other| other.axes != lead.axes).collect();
        let split_by =
            others.first().filter(|factor| factor.len() <= MOST_PANELS && others.iter().all(|other| !other.is_per));
        let anchors: Vec<u32> = match split_by {
            Some(factor) => {
                analysis.best_in_cells(factor.len(), |config| factor.level(config)).into_iter().flatten().collect()
            }
            None => {
                evenly_spaced(&analysis.results.groups().map(|group| group[0].config).collect::<Vec<_>>(), MOST_PANELS)
            }
        };
        let is_titled = |factor: &Factor| split_by.map_or(factor.is_per, |split_by| split_by.axes == factor.axes);
        let mut levels =
            evenly_spaced(&(0..lead.len()).collect::<Vec<_>>(), if lead.len() > MOST_LINES { 7 } else { MOST_LINES });
        levels.extend(anchors.iter().map(|&anchor| lead.level(anchor)));
        levels.sort_unstable();
        levels.dedup();
        let panel = |&anchor: &u32| {
            let configs = analysis.results.standings.iter().map(|standing| standing.config);
            let slice = configs.filter(|&config| others.iter().all(|other| other.level(config) == other.level(anchor)));
            let line = |config: u32| {
                let order = levels.binary_search(&lead.level(config)).ok()?;
                let stroke = Stroke::series(order, levels.len(), lead.is_continuous());
                Some(Line { config, stroke, label: lead.name(levels[order]), order })
            };
            let mut lines: Vec<_> = slice.filter_map(line).collect();
            lines.sort_by_key(|line| line.order);
            Facet { title: analysis.label(anchor, is_titled), lines }
        };
        let held = |factor: &Factor| factor.axes != lead.axes && !is_titled(factor);
        let mut rules = Vec::new();
        if levels.len() < lead.len() {
            rules.push(format!("evenly spaced values of {}, and the best", lead.label));
        }
        match anchors[..] {
            _ if !analysis.factors.iter().any(held) => {}
            [anchor] => rules.push(format!("those with the best one's {}", analysis.label(anchor, held))),
            _ => rules.push("the other settings are those of each panel's best".into()),
        }
        let choice = if rules.is_empty() { "all".into() } else { rules.join("; ") } + &groups_shown(analysis);
        Self { panels: anchors.iter().map(panel).collect(), legend_title: lead.label.clone(), choice, caption: None }
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.panels.iter().flat_map(|facet| &facet.lines)
    }

    /// With a key for each line that `is_drawn`, and a caption on which are shown.
    pub fn figure(&self, name: &str, title: &str, is_drawn: impl Fn(&Line) -> bool) -> Figure {
        let mut figure = Figure::new(name, title);
        let mut lines: Vec<_> = self.lines().filter(|line| is_drawn(line)).collect();
        lines.sort_by_key(|line| line.order);
        lines.iter().for_each(|line| figure.legend.add(Symbol::Line(line.stroke), &line.label));
        figure.legend.title = self.legend_title.clone();
        figure.caption.extend(self.caption.clone());
        figure
    }

    /// Says what lines and bands stand for, if configurations have several runs.
    pub fn statistics(&self, analysis: &Analysis) -> Option<String> {
        let counts = || self.lines().map(|line| analysis.results.summary(line.config).runs as usize);
        let runs = match (counts().min()?, counts().max()?) {
            (_, 1) => return None,
            (_, most) if most > MOST_RUNS_IN_A_LINE => format!("each configuration's first {MOST_RUNS_IN_A_LINE}"),
            (least, most) if least == most => grouped(most),
            _ => "each configuration's".into(),
        };
        let ends_apart = |line: &Line| {
            let mut epochs = analysis.results.summary(line.config).outcomes().map(|(_, outcome)| outcome.epochs);
            epochs.next().is_some_and(|first| epochs.any(|other| other != first))
        };
        let ended = if self.lines().any(ends_apart) { " A run that has ended keeps its last value." } else { "" };
        Some(format!("Lines are medians and bands quartiles, over {runs} runs.{ended}"))
    }
}
