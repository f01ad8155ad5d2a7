//! The metric over the two axes of a grid that matter most.

use super::effect::best_over;
use super::metric_plot::GOLD;
use crate::report::analysis::Analysis;
use crate::report::chart::{Bitmap, Colour, ColourScale, Figure, Legend, Mark, Panel, Shape, Symbol};
use crate::report::factor::{FEW_LEVELS, Factor};
use crate::report::measure::{ConfigStatus, Measure, Measurement};
use crate::text::with_digits;

const MOST_SIDE: usize = 1024;
/// Larger maps are bitmaps.
const MOST_CELLS: usize = 1600;
const MOST_STARS: usize = 40;
/// Costs within this ratio of each other get an even colour scale.
const EVEN_RATIO: f64 = 300.0;
const FAILURES: [(ConfigStatus, Colour); 3] = [
    (ConfigStatus::Diverged, Colour::hex(0xf6cfc7)),
    (ConfigStatus::Pruned, Colour::hex(0xe4e4e4)),
    (ConfigStatus::Undefined, Colour::hex(0xb9b9b9)),
];

/// The one with more values runs across. A `per` axis is among them if there is one, so that problems stay apart.
pub fn chosen_pair<'a>(analysis: &'a Analysis) -> Option<[&'a Factor; 2]> {
    let mut factors = analysis.by_influence();
    if let Some(place) = factors.iter().position(|factor| factor.is_per) {
        factors[..=place].rotate_right(1);
    }
    let mut pair = *factors.first_chunk()?;
    pair.sort_by_key(|factor| (std::cmp::Reverse(factor.len()), factor.axes[0]));
    Some(pair)
}

/// The best configuration of each cell, row after row from the bottom.
struct Map<'a> {
    analysis: &'a Analysis<'a>,
    /// Across and up, each with its number of cells.
    sides: [(&'a Factor, usize); 2],
    cells: Vec<Option<u32>>,
}

pub fn figure(analysis: &Analysis) -> Option<Figure> {
    let (measure, [across, up]) = (&analysis.measure, chosen_pair(analysis)?);
    let sides @ [(_, width), (_, height)] = [across, up].map(|factor| (factor, factor.len().min(MOST_SIDE)));
    let cells =
        analysis.best_in_cells(width * height, |config| up.bin(config, height) * width + across.bin(config, width));
    let map = Map { analysis, sides, cells };
    let mut figure = Figure::new("heat-map", format!("{} over {} and {}", measure.label(), across.label, up.label));
    figure
        .caption
        .extend(best_over(analysis, &[Some(across), Some(up)]).map(|others| format!("Each cell is {others}.")));
    if across.len() > MOST_SIDE {
        figure.caption.push(format!("An axis's values are merged into {MOST_SIDE} bins, by their best."));
    }
    let values: Vec<f64> = map
        .measurements()
        .filter(|measurement| measurement.status == ConfigStatus::Measured)
        .map(|measurement| measurement.value)
        .collect();
    if analysis.has_repeats() && !values.is_empty() {
        figure.caption.push(format!("The {} of a configuration's runs.", measure.statistics()[0]));
        figure.caption.extend(measure.pooling_note());
    }
    let scale = colour_scale(measure, &values, &mut figure.caption);
    if map.cells.len() > MOST_CELLS {
        figure.panels.push(map.bitmap(scale.as_ref(), &mut figure.legend));
        figure.panel_size = Figure::SQUARE.filter(|_| 2 * height > width);
    } else {
        figure.panels.push(map.labelled(scale.as_ref(), &mut figure.legend));
        figure.panel_size =
            Some([(50.0 * width as f64).clamp(360.0, 660.0), (50.0 * height as f64).clamp(200.0, 440.0)]);
    }
    for (status, colour) in
        FAILURES.into_iter().filter(|(status, _)| map.measurements().any(|measurement| measurement.status == *status))
    {
        let key = match status {
            ConfigStatus::Diverged if analysis.has_repeats() => "some or all runs diverged",
            ConfigStatus::Diverged => "diverged",
            ConfigStatus::Pruned if map.cells.len() <= MOST_CELLS => "pruned; darker if later",
            ConfigStatus::Pruned => "pruned",
            _ => measure.undefined_label(),
        };
        figure.legend.add(Symbol::Dot(Shape::Square, colour), key);
    }
    figure.colour_bar = scale.map(|scale| (measure.label(), scale));
    Some(figure)
}

/// Even where the values span little, since quantiles would make much of small differences. Else it says so.
pub fn colour_scale(measure: &Measure, values: &[f64], caption: &mut Vec<String>) -> Option<ColourScale> {
    let ends @ [least, greatest] = [values.iter().copied().reduce(f64::min)?, values.iter().copied().reduce(f64::max)?];
    let is_narrow = if measure.is_cost { greatest < EVEN_RATIO * least } else { least >= 0.0 };
    if is_narrow {
        return ColourScale::even(ends, measure.is_cost, measure.is_cost);
    }
    caption.push("Colours are spread over the quantiles of the values.".into());
    ColourScale::new(values.iter().copied(), measure.is_cost)
}

impl Map<'_> {
    fn measurements(&self) -> impl Iterator<Item = Measurement> {
        self.cells.iter().flatten().map(|&config| self.analysis.measure.of(config))
    }

    /// A palette, and each cell's place in it.
    fn paint(&self, scale: Option<&ColourScale>) -> (Vec<Colour>, Vec<u8>) {
        let mut palette = scale.map_or_else(Vec::new, ColourScale::palette);
        let first_failure = palette.len();
        palette.extend(FAILURES.map(|(_, colour)| colour).into_iter().chain([Colour::WHITE]));
        let shade = |cell: &Option<u32>| match (cell.map(|config| self.analysis.measure.of(config)), scale) {
            (Some(measurement), Some(scale)) if measurement.status == ConfigStatus::Measured => {
                scale.shade(measurement.value)
            }
            (measurement, _) => {
                let failure = FAILURES
                    .iter()
                    .position(|(status, _)| measurement.is_some_and(|measurement| measurement.status == *status));
                (first_failure + failure.unwrap_or(FAILURES.len())) as u8
            }
        };
        (palette, self.cells.iter().map(shade).collect())
    }

    fn labelled(&self, scale: Option<&ColourScale>, legend: &mut Legend) -> Panel {
        let (analysis, width, (palette, shades)) = (self.analysis, self.sides[0].1, self.paint(scale));
        let cell = |(place, cell): (usize, &Option<u32>)| {
            let (config, summary) = cell.map(|config| (config, analysis.results.summary(config)))?;
            let text = match analysis.measure.of(config) {
                Measurement { status: ConfigStatus::Untrained, .. } => return None,
                Measurement { status: ConfigStatus::Measured, value } => cell_text(value),
                Measurement { status: ConfigStatus::Diverged, .. } if summary.runs > 1 => {
                    format!("{}/{}", summary.diverged, summary.runs)
                }
                _ => String::new(),
            };
            let (at, is_outlined) = ([place % width, place / width].map(|place| place as f64), analysis.wins(config));
            legend.add(Symbol::Dot(Shape::Frame, Colour::INK), if is_outlined { "winner" } else { "" });
            let mut colour = palette[usize::from(shades[place])];
            if analysis.measure.of(config).status == ConfigStatus::Pruned {
                let [reach, budget] =
                    [summary.reach, summary.config.family().shape.epochs].map(|epochs| libm::log1p(epochs.into()));
                colour = colour.towards(Colour::hex(0x808080), (reach / budget).powi(3));
            }
            Some(Mark::Cell { at, colour, text, is_outlined, tip: analysis.tip(config) })
        };
        let [x, y] = self.sides.map(|(factor, bins)| factor.banded_axis(bins));
        Panel::new(x, y, self.cells.iter().enumerate().filter_map(cell).collect())
    }

    fn bitmap(&self, scale: Option<&ColourScale>, legend: &mut Legend) -> Panel {
        let (analysis, (palette, pixels)) = (self.analysis, self.paint(scale));
        let mut marks = vec![Mark::Image(Bitmap { width: self.sides[0].1, pixels, palette, is_smooth: false })];
        let even_axes = self.sides.map(|(factor, bins)| factor.even_axis().filter(|_| bins > 2 * FEW_LEVELS));
        for &winner in analysis.winners.iter().take_while(|_| analysis.winners.len() <= MOST_STARS) {
            let at = [0, 1].map(|side| match (self.sides[side], &even_axes[side]) {
                ((factor, _), Some(_)) => factor.position(factor.level(winner)),
                ((factor, bins), None) => factor.bin(winner, bins) as f64,
            });
            marks.push(Mark::Dot { at, shape: Shape::Star, colour: GOLD, tip: analysis.tip(winner) });
            legend.add(Symbol::Dot(Shape::Star, GOLD), "winner");
        }
        let banded = |side: usize| self.sides[side].0.banded_axis(self.sides[side].1);
        let [x, y] = even_axes;
        Panel::new(x.unwrap_or_else(|| banded(0)), y.unwrap_or_else(|| banded(1)), marks)
    }
}

/// About five letters.
fn cell_text(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        0.01..1e5 => with_digits(value, 3),
        0.001..0.01 => with_digits(value, 2),
        _ => format!("{value:.0e}"),
    }
}
