//! Arranges a figure: its title, its panels with their axes, its legend and its caption.

use maud::{Markup, html};

use super::figure::{Figure, Panel};
use super::legend::ColourBar;
use super::marks;
use super::scale::Kind;
use super::text::{self, Anchor, FAMILIES, LABEL, SMALL, TITLE, printable, px};
use super::ticks::Tick;

const PADDING: f64 = 14.0;
const LONGEST_TICK_LABEL: f64 = 140.0;
const LINE_SPACING: f64 = 1.35;
/// Two slashes across an axis.
const X_BREAK: &str = "m-3.5 4l3-8m1 8l3-8";
const Y_BREAK: &str = "m-4 3.5l8-3m-8-1l8-3";
/// Leaves room for a title and a caption beside a small panel.
const LEAST_WIDTH: f64 = 440.0;

/// A panel's ticks, thinned until their labels are apart.
struct Ticks {
    x: Vec<Tick>,
    y: Vec<Tick>,
    is_slanted: bool,
}

fn widest(ticks: &[Tick]) -> f64 {
    ticks.iter().map(|tick| text::width(&tick.label, SMALL)).fold(0.0, f64::max)
}

fn shortened(ticks: Vec<Tick>) -> Vec<Tick> {
    let shorten = |tick: Tick| Tick { label: text::fitted(&tick.label, SMALL, LONGEST_TICK_LABEL), ..tick };
    ticks.into_iter().map(shorten).collect()
}

/// The least step between ticks that keeps them apart, when each takes up `extent` of an axis of `length`.
fn stride(ticks: &[Tick], length: f64, extent: impl Fn(&Tick) -> f64) -> usize {
    let boxes: Vec<_> = ticks.iter().map(|tick| (tick.share * length, extent(tick) / 2.0)).collect();
    let are_apart = |stride: usize| {
        let kept = || boxes.iter().step_by(stride);
        kept().zip(kept().skip(1)).all(|(first, second)| (second.0 - first.0).abs() >= first.1 + second.1)
    };
    (1..).find(|&stride| are_apart(stride)).unwrap_or(1)
}

fn thinned(ticks: Vec<Tick>, length: f64, extent: impl Fn(&Tick) -> f64) -> Vec<Tick> {
    let stride = stride(&ticks, length, extent);
    ticks.into_iter().step_by(stride).collect()
}

impl Ticks {
    fn new(panel: &Panel, [width, height]: [f64; 2]) -> Self {
        let x = shortened(panel.x.scale.ticks((width / 70.0).max(3.0) as usize));
        let level = |tick: &Tick| text::width(&tick.label, SMALL) + 7.0;
        let is_slanted = panel.x.scale.kind == Kind::Bands && stride(&x, width, level) > 1;
        let y = shortened(panel.y.scale.ticks((height / 52.0).max(3.0) as usize));
        Self {
            x: if is_slanted { thinned(x, width, |_| 1.6 * SMALL) } else { thinned(x, width, level) },
            y: thinned(y, height, |_| SMALL + 2.0),
            is_slanted,
        }
    }

    /// The room that the axes take left of the panel.
    fn left(&self, panel_width: f64) -> f64 {
        let overhang = |tick: &Tick| 0.71 * text::width(&tick.label, SMALL) + 4.0 - tick.share * panel_width;
        self.x.iter().filter(|_| self.is_slanted).map(overhang).fold(widest(&self.y) + 30.0, f64::max)
    }

    fn below(&self) -> f64 {
        42.0 + if self.is_slanted { 0.71 * widest(&self.x) } else { 0.0 }
    }
}

/// Broken between its settings, if it must be.
fn title_lines(panel: &Panel, room: f64) -> Vec<String> {
    let is_short = text::width(&panel.title, LABEL) <= room;
    let lines = panel.title.split_inclusive(if is_short { "\n" } else { ", " });
    lines.map(|line| text::fitted(line.trim_end(), LABEL, room)).collect()
}

fn draw_panel(panel: &Panel, ticks: &Ticks, [left, top]: [f64; 2], size @ [width, height]: [f64; 2]) -> Markup {
    let (across, up) = (|tick: &Tick| px(tick.share * width), |tick: &Tick| px((1.0 - tick.share) * height));
    let strokes = |[x_length, y_length]: [f64; 2]| {
        let xs = ticks.x.iter().map(|tick| format!("M{} {height}v{x_length}", across(tick)));
        xs.chain(ticks.y.iter().map(|tick| format!("M0 {}h{y_length}", up(tick)))).collect::<String>()
    };
    let grid = [(&panel.x, -height), (&panel.y, width)].map(|(axis, length)| match axis.scale.kind {
        Kind::Bands => 0.0,
        _ => length,
    });
    let [x_label, y_label] = [(&panel.x.label, width), (&panel.y.label, height + 30.0)]
        .map(|(label, room)| text::fitted(label, LABEL, room));
    html! {
        g.panel transform={ "translate(" (px(left)) " " (px(top)) ")" }
            data-x=[panel.x.scale.description()] data-y=[panel.y.scale.description()] {
            path d=(strokes(grid)) stroke="currentColor" stroke-opacity="0.1" {}
            rect.frame width=(width) height=(height) fill="none" stroke="currentColor" stroke-opacity="0.55" {}
            (marks::draw(panel, size))
            path d=(strokes([4.0, -4.0])) stroke="currentColor" stroke-opacity="0.55" {}
            @for share in panel.x.scale.breaks() {
                path d={ "M" (px(share * width)) " " (height) (X_BREAK) } stroke="currentColor" {}
            }
            @for share in panel.y.scale.breaks() {
                path d={ "M0 " (px((1.0 - share) * height)) (Y_BREAK) } stroke="currentColor" {}
            }
            @for tick in &ticks.x {
                @if ticks.is_slanted {
                    (text::write_turned(&tick.label, [across(tick), height + 10.0], SMALL, Anchor::End, -45.0))
                } @else {
                    (text::write(&tick.label, [across(tick), height + 13.0], SMALL, Anchor::Middle))
                }
            }
            @for tick in &ticks.y { (text::write(&tick.label, [-7.0, up(tick)], SMALL, Anchor::End)) }
            g.x { (text::write(&x_label, [width / 2.0, height + ticks.below() - 10.0], LABEL, Anchor::Middle)) }
            g.y {
                (text::write_turned(&y_label, [-widest(&ticks.y) - 21.0, height / 2.0], LABEL, Anchor::Middle, -90.0))
            }
            @for (place, line) in title_lines(panel, width).iter().rev().enumerate() {
                (text::write(line, [width / 2.0, -12.0 - place as f64 * LABEL * LINE_SPACING], LABEL, Anchor::Middle))
            }
        }
    }
}

/// Also gives its height.
fn paragraph(words: &str, size: f64, top: f64, room: f64) -> (Markup, f64) {
    let lines = text::wrapped(words, size, room);
    let middle = |line: usize| top + (line as f64 + 0.5) * size * LINE_SPACING;
    let markup = html! {
        @for (place, line) in lines.iter().enumerate() {
            (text::write(line, [PADDING, middle(place)], size, Anchor::Start))
        }
    };
    (markup, lines.len() as f64 * size * LINE_SPACING)
}

impl Figure {
    /// The panels in rows, with the width and the height that they take.
    fn draw_panels(&self) -> (Markup, [f64; 2]) {
        let (columns, size @ [width, height]) = match self.panels.len() {
            1 => (1, self.panel_size.unwrap_or([540.0, 320.0])),
            2 | 4 => (2, [360.0, 260.0]),
            _ => (3, [260.0, 210.0]),
        };
        let ticks: Vec<_> = self.panels.iter().map(|panel| Ticks::new(panel, size)).collect();
        let left = ticks.iter().map(|ticks| ticks.left(width)).fold(0.0, f64::max).ceil();
        let title_lines = self.panels.iter().map(|panel| title_lines(panel, width).len()).max().unwrap_or(0);
        let above = 10.0 + (title_lines as f64 * (LABEL * LINE_SPACING + 2.0)).ceil();
        let step = [left + width + 16.0, above + height + ticks.iter().map(Ticks::below).fold(0.0, f64::max).ceil()];
        let corner = |place: usize| {
            [PADDING + left + (place % columns) as f64 * step[0], above + (place / columns) as f64 * step[1]]
        };
        let bar = self.colour_bar.as_ref().map(|(label, scale)| ColourBar::new(label, scale));
        let markup = html! {
            @for (place, panel) in self.panels.iter().enumerate() {
                (draw_panel(panel, &ticks[place], corner(place), size))
            }
            @if let Some(bar) = &bar { (bar.draw([corner(columns - 1)[0] + width, above], height)) }
        };
        let beside = bar.map_or(0.0, |bar| bar.width() - 16.0);
        (markup, [columns as f64 * step[0] + beside, self.panels.len().div_ceil(columns) as f64 * step[1]])
    }

    pub fn to_svg(&self) -> String {
        let (panels, [panels_width, panels_height]) = self.draw_panels();
        let room = panels_width.max(LEAST_WIDTH);
        let (title, title_height) = paragraph(&self.title, TITLE, PADDING - 4.0, room);
        let panels_top = (PADDING + title_height).round();
        let legend_top = panels_top + panels_height + 4.0;
        let (legend, legend_height) = self.legend.draw([PADDING, legend_top], room);
        let (caption, caption_height) = paragraph(&self.caption.join(" "), SMALL, legend_top + legend_height, room);
        let [width, height] =
            [room + PADDING, legend_top + legend_height + caption_height].map(|side| (side + PADDING).ceil());
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
                role="img" aria-label=(printable(&self.title)) font-family=(FAMILIES) color="#222" fill="currentColor" {
                rect.paper width=(width) height=(height) fill="#fff" {}
                (title)
                g transform={ "translate(0 " (panels_top) ")" } { (panels) }
                (legend)
                g fill-opacity="0.72" { (caption) }
            }
        };
        svg.into_string() + "\n"
    }
}
