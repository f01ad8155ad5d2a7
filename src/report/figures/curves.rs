//! The loss against the epoch.

use rayon::prelude::*;

use super::cast::{Cast, Member, runs_in_line};
use super::checks::{Pins, documented};
use crate::config::Quantity;
use crate::error::Result;
use crate::report::chart::{Axis, Colour, Figure, Legend, Mark, Panel, Scale, Shape, Stroke, Symbol};
use crate::report::measure::Fate;
use crate::report::series::{self, Bundle, Column, epoch_scale};
use crate::report::survey::Survey;
use crate::train::Score;

const BUCKETS: usize = 500;
const LOSSES: [(Score, &str, &str); 2] =
    [(Score::TRAIN_LOSS, "curves", "Training loss"), (Score::VAL_LOSS, "curves-validation", "Validation loss")];
/// With more lines in a panel, bands would hide each other, and only the best line has one.
const MOST_BANDS: usize = 6;

/// For each column, the bundle of a configuration's runs.
pub fn bundles(survey: &Survey, config: u32, columns: &[Column]) -> Result<Vec<Bundle>> {
    let runs = series::read(survey.findings, &runs_in_line(survey, config), columns, BUCKETS)?;
    Ok((0..columns.len()).map(|column| Bundle::new(runs.iter().map(|run| &run[column]))).collect())
}

impl Bundle {
    pub fn band(&self, colour: Colour) -> Option<Mark> {
        (!self.quartiles.is_empty()).then(|| Mark::Band { spans: self.quartiles.clone(), colour })
    }

    /// The place of the median's last point that is not above the panel.
    fn last_inside(&self, y: &Scale) -> Option<usize> {
        self.median.iter().rposition(|point| y.share(point[1]) <= 1.0)
    }

    /// A lone point would not show as a line.
    pub fn line(&self, stroke: Stroke, tip: String) -> Mark {
        match self.median[..] {
            [at] => Mark::Dot { at, shape: Shape::Disc, colour: stroke.colour, tip },
            _ => Mark::Line { points: self.median.clone(), stroke, tip },
        }
    }
}

/// Shows all of the losses that fall, and enough of those that grow to see how fast.
pub fn loss_scale<'a>(bundles: impl Iterator<Item = &'a Bundle>, others: impl Iterator<Item = f64>) -> Scale {
    let is_growing = |bundle: &&Bundle| matches!(bundle.median[..], [first, .., last] if last[1] > first[1]);
    let (growing, falling): (Vec<_>, Vec<_>) = bundles.partition(is_growing);
    let all = || growing.iter().chain(&falling);
    let start =
        all().filter_map(|bundle| Some(bundle.median.first()?[1])).filter(|loss| loss.is_finite()).fold(0.0, f64::max);
    let least = all().flat_map(|bundle| bundle.values()).filter(|&loss| loss > 0.0).fold(start, f64::min);
    let ceiling = if falling.is_empty() { start * 1e100 } else { start * (start / least).clamp(1e2, 1e6) };
    let medians = falling.iter().flat_map(|bundle| &bundle.median).map(|point| point[1]);
    // One that is gone within a few points has nothing to show up there.
    let is_gradual = |bundle: &&&Bundle| bundle.median.iter().take(5).all(|point| point[1] <= ceiling);
    let gradual = all().filter(|bundle| falling.is_empty() || is_gradual(bundle)).flat_map(|bundle| bundle.values());
    let headroom = growing.iter().any(|bundle| !is_gradual(&bundle)).then_some(3.0 * start);
    Scale::log(gradual.filter(|&loss| loss <= ceiling).chain(medians).chain([start]).chain(headroom).chain(others))
}

/// A cross where a line diverges, or leaves the panel to do so, and a ring where it is pruned.
pub fn ending(
    survey: &Survey,
    config: u32,
    bundle: &Bundle,
    y: &Scale,
    colour: Colour,
    legend: &mut Legend,
) -> Option<Mark> {
    let fate = survey.measure.of(config).fate;
    let inside = bundle.last_inside(y)?;
    let summary = survey.findings.summary(config);
    let (at, shape, key) = match (bundle.median[inside], bundle.median.get(inside + 1)) {
        (last, next) if 2 * summary.diverged >= summary.runs => {
            (next.map_or(last, |&next| exit(last, next, y)), Shape::Cross, "diverged")
        }
        (last, None) if fate == Fate::Pruned => (last, Shape::Ring, "pruned"),
        _ => return None,
    };
    legend.add(Symbol::Dot(shape, Colour::INK), key);
    Some(Mark::Dot { at, shape, colour, tip: survey.tip(config) })
}

/// Where the line between two points crosses the top.
fn exit(inside: [f64; 2], outside: [f64; 2], y: &Scale) -> [f64; 2] {
    let (from, to) = (y.share(inside[1]), y.share(outside[1]));
    [inside[0] + (outside[0] - inside[0]) * ((1.0 - from) / (to - from)).clamp(0.0, 1.0), f64::INFINITY]
}

/// One panel's lines for one loss.
struct Scene<'a> {
    title: String,
    label: String,
    lines: Vec<(&'a Member, &'a Bundle)>,
    pins: Pins,
}

impl Scene<'_> {
    fn last_epoch(&self) -> f64 {
        self.lines.iter().map(|(_, bundle)| bundle.last_epoch()).fold(0.0, f64::max)
    }

    fn panel(&self, survey: &Survey, y: Scale, legend: &mut Legend) -> Panel {
        let badness = |line: &&(&Member, &Bundle)| survey.measure.badness(line.0.config);
        let best = self.lines.iter().reduce(|best, line| if badness(&line) < badness(&best) { line } else { best });
        let banded = self
            .lines
            .iter()
            .filter(|line| self.lines.len() <= MOST_BANDS || best.is_some_and(|best| best.0.config == line.0.config));
        let mut marks: Vec<_> = banded.filter_map(|(member, bundle)| bundle.band(member.stroke.colour)).collect();
        for (member, bundle) in &self.lines {
            marks.push(bundle.line(member.stroke, survey.label(member.config, |_| true)));
            marks.extend(ending(survey, member.config, bundle, &y, member.stroke.colour, legend));
        }
        marks.extend(self.pins.marks(legend));
        let last_seen = |(_, bundle): &(&Member, &Bundle)| match bundle.last_inside(&y) {
            Some(inside) if inside + 1 < bundle.median.len() => bundle.median[inside + 1][0],
            _ => bundle.last_epoch(),
        };
        let x = Axis::new("epoch", epoch_scale(self.lines.iter().map(last_seen).fold(0.0, f64::max)));
        Panel { title: self.title.clone(), x, y: Axis::new(&self.label, y), marks }
    }
}

/// Training and validation side by side or, if there are several panels anyway, in a figure each.
pub fn figures(survey: &Survey, cast: &Cast) -> Result<Vec<Figure>> {
    let columns = LOSSES.map(|(score, ..)| Column::Score(score));
    let read = |(_, members): &(String, Vec<Member>)| {
        members.par_iter().map(|member| bundles(survey, member.config, &columns)).collect()
    };
    let panels: Vec<Vec<Vec<Bundle>>> = cast.panels.par_iter().map(read).collect::<Result<_>>()?;
    let mut drafts: Vec<(&str, &str, Vec<Scene>)> = Vec::new();
    for (column, (score, name, title)) in LOSSES.into_iter().enumerate() {
        let checks = documented(survey, Quantity::Score(score))?;
        let mut scenes = Vec::new();
        for ((title, members), bundles) in cast.panels.iter().zip(&panels) {
            let lines = members.iter().zip(bundles.iter().map(|bundles| &bundles[column]));
            let lines: Vec<_> = lines.filter(|(_, bundle)| !bundle.median.is_empty()).collect();
            let configs: Vec<_> = lines.iter().map(|(member, _)| member.config).collect();
            let mut scene = Scene { title: title.clone(), label: score.to_string(), lines, pins: Pins::default() };
            scene.pins = Pins::on_curves(&checks, &configs, scene.last_epoch());
            scenes.extend((scene.last_epoch() > 0.0).then_some(scene));
        }
        match drafts.first_mut().filter(|_| cast.panels.len() == 1) {
            _ if scenes.is_empty() => {}
            Some(draft) => {
                draft.1 = "Training and validation loss";
                draft.2.extend(scenes);
            }
            None => drafts.push((name, title, scenes)),
        }
    }
    Ok(drafts.iter().map(|(name, title, scenes)| figure(survey, cast, name, title, scenes)).collect())
}

fn figure(survey: &Survey, cast: &Cast, name: &str, title: &str, scenes: &[Scene]) -> Figure {
    let mut figure = cast.figure(name, title, |_| true);
    // Losses of different problems do not compare, so their panels need not share a scale.
    let are_apart = cast.panels.len() > 1 && survey.factors.iter().any(|factor| factor.is_per);
    for scenes in scenes.chunks(if are_apart { 1 } else { scenes.len() }) {
        let bundles = scenes.iter().flat_map(|scene| &scene.lines).map(|(_, bundle)| *bundle);
        let y = loss_scale(bundles, scenes.iter().flat_map(|scene| scene.pins.values()));
        figure.panels.extend(scenes.iter().map(|scene| scene.panel(survey, y.clone(), &mut figure.legend)));
    }
    figure.caption.extend(are_apart.then(|| "Each panel has its own scale.".into()));
    if let Some(statistics) = cast.statistics(survey) {
        let is_crowded = scenes.iter().any(|scene| scene.lines.len() > MOST_BANDS);
        figure.caption.extend([statistics].into_iter().chain(is_crowded.then(|| "Only the best has its band.".into())));
    }
    figure
}
