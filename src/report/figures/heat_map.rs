//! The metric over the two axes of a grid that matter most.

use super::effect::best_over;
use super::metric_plot::GOLD;
use crate::report::chart::{Bitmap, Colour, ColourScale, Figure, Mark, Panel, Shape, Symbol};
use crate::report::factor::Factor;
use crate::report::measure::Fate;
use crate::report::survey::Survey;
use crate::report::wording::with_digits;

const MOST_SIDE: usize = 1024;
/// Larger maps are bitmaps.
const MOST_CELLS: usize = 1600;
const MOST_STARS: usize = 40;
const FAILURES: [(Fate, Colour); 3] = [
    (Fate::Diverged, Colour::hex(0xf6cfc7)),
    (Fate::Pruned, Colour::hex(0xe4e4e4)),
    (Fate::Valueless, Colour::hex(0xb9b9b9)),
];

/// The one with more values runs across. A `per` axis is among them if there is one, so that problems stay apart.
pub fn chosen_pair<'a>(survey: &'a Survey) -> Option<[&'a Factor; 2]> {
    let mut factors = survey.by_influence();
    if let Some(place) = factors.iter().position(|factor| factor.is_per) {
        factors[..=place].rotate_right(1);
    }
    let mut pair = *factors.first_chunk()?;
    pair.sort_by_key(|factor| (std::cmp::Reverse(factor.len()), factor.axes[0]));
    Some(pair)
}

pub fn figure(survey: &Survey) -> Option<Figure> {
    let (measure, [across, up]) = (&survey.measure, chosen_pair(survey)?);
    let [width, height] = [across, up].map(|factor| factor.len().min(MOST_SIDE));
    let cell_of = |config| up.bin(config, height) * width + across.bin(config, width);
    let cells = survey.best_in_cells(width * height, cell_of);
    let readings = || cells.iter().flatten().map(|&config| measure.of(config));
    let measured = readings().filter(|reading| reading.fate == Fate::Measured);
    let scale = ColourScale::new(measured.map(|reading| reading.value), measure.is_cost);
    let mut palette = scale.as_ref().map_or_else(Vec::new, ColourScale::palette);
    let first_failure = palette.len();
    palette.extend(FAILURES.map(|(_, colour)| colour).into_iter().chain([Colour::WHITE]));
    let shade = |cell: &Option<u32>| match (cell.map(|config| measure.of(config)), &scale) {
        (Some(reading), Some(scale)) if reading.fate == Fate::Measured => scale.shade(reading.value),
        (reading, _) => {
            let failure = FAILURES.iter().position(|(fate, _)| reading.is_some_and(|reading| reading.fate == *fate));
            (first_failure + failure.unwrap_or(FAILURES.len())) as u8
        }
    };

    let mut figure = Figure::new("heat-map", format!("{} over {} and {}", measure.label(), across.label, up.label));
    let is_bitmap = cells.len() > MOST_CELLS;
    let mut marks = if is_bitmap {
        vec![Mark::Image(Bitmap { width, pixels: cells.iter().map(shade).collect(), palette, is_smooth: false })]
    } else {
        let cell = |(place, cell): (usize, &Option<u32>)| {
            let (config, at) =
                (cell.filter(|&config| measure.of(config).fate != Fate::Untrained)?, [place % width, place / width]);
            let reading = measure.of(config);
            let text = if reading.fate == Fate::Measured { cell_text(reading.value) } else { String::new() };
            let (colour, is_outlined) = (palette[usize::from(shade(cell))], survey.winners.contains(&config));
            Some(Mark::Cell { at: at.map(|place| place as f64), colour, text, is_outlined, tip: survey.tip(config) })
        };
        cells.iter().enumerate().filter_map(cell).collect()
    };
    let [(x, x_is_even), (y, y_is_even)] = [(across, width), (up, height)].map(|(factor, bins)| {
        let even = factor.even_axis().filter(|_| is_bitmap && bins > 2 * crate::report::factor::FEW_LEVELS);
        even.map_or_else(|| (factor.banded_axis(bins), false), |axis| (axis, true))
    });
    let shown = survey.winners.iter().filter(|&&winner| cells[cell_of(winner)] == Some(winner));
    for &winner in shown.take(MOST_STARS) {
        let place = |factor: &Factor, bins: usize, is_even: bool| match is_even {
            true => factor.position(factor.level(winner)),
            false => factor.bin(winner, bins) as f64,
        };
        let at = [place(across, width, x_is_even), place(up, height, y_is_even)];
        marks.extend(is_bitmap.then(|| Mark::Dot { at, shape: Shape::Star, colour: GOLD, tip: survey.tip(winner) }));
        let symbol = if is_bitmap { Symbol::Dot(Shape::Star, GOLD) } else { Symbol::Dot(Shape::Frame, Colour::INK) };
        figure.legend.add(symbol, "winner");
    }
    for (fate, colour) in FAILURES.into_iter().filter(|(fate, _)| readings().any(|reading| reading.fate == *fate)) {
        let key = match fate {
            Fate::Diverged if survey.has_repeats() => "a run diverged",
            Fate::Diverged => "diverged",
            Fate::Pruned => "pruned",
            _ => measure.lack(),
        };
        figure.legend.add(Symbol::Dot(Shape::Square, colour), key);
    }

    figure.caption.extend(best_over(survey, &[Some(across), Some(up)]).map(|others| format!("Each cell is {others}.")));
    if across.len() > MOST_SIDE {
        figure.caption.push(format!("An axis's values are merged into {MOST_SIDE} bins, by their best."));
    }
    figure
        .caption
        .extend(survey.has_repeats().then(|| format!("The {} of a configuration's runs.", measure.statistics()[0])));
    figure.caption.extend(scale.as_ref().map(|_| COLOUR_NOTE.into()));
    figure.colour_bar = scale.map(|scale| (measure.label(), scale));
    figure.is_square = is_bitmap && 2 * height > width;
    figure.panels.push(Panel::new(x, y, marks));
    Some(figure)
}

pub const COLOUR_NOTE: &str = "Colours are spread over the quantiles of the values; bright is good.";

/// About five letters.
fn cell_text(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        0.1..1e5 => with_digits(value, 3),
        0.001..0.1 => with_digits(value, 2),
        _ => format!("{value:.0e}"),
    }
}
