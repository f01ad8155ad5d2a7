//! Which configurations get a line in the figures of training, and in which panel.

use crate::plan::Run;
use crate::rank::Standing;
use crate::report::chart::{Figure, Stroke, Symbol};
use crate::report::factor::{FEW_LEVELS, Factor};
use crate::report::survey::{Survey, evenly};
use crate::text::{counted, grouped};

pub const MOST_PANELS: usize = 6;
const MOST_LINES: usize = 13;
const MOST_RUNS_IN_A_LINE: usize = 200;

pub struct Member {
    pub config: u32,
    pub stroke: Stroke,
    pub label: String,
    /// Its place in the legend.
    order: usize,
}

pub struct Cast {
    /// Each with its title.
    pub panels: Vec<(String, Vec<Member>)>,
    legend_title: String,
    /// How they were chosen, unless they are all.
    choice: Option<String>,
}

/// The finished runs whose curves make a configuration's line.
pub fn runs_in_line<'a>(survey: &Survey<'a>, config: u32) -> Vec<Run<'a>> {
    let endings = survey.findings.summary(config).endings();
    endings.take(MOST_RUNS_IN_A_LINE).map(|(run, _)| survey.findings.plan.run(run)).collect()
}

impl Cast {
    pub fn new(survey: &Survey) -> Self {
        let count = survey.findings.standings.len();
        let mut cast = match survey.by_influence().into_iter().find(|factor| !factor.is_per) {
            Some(_) if survey.is_search() => Self::leaders(survey),
            Some(lead) if count > MOST_LINES || count > FEW_LEVELS && survey.factors.len() > 1 => {
                Self::slices(survey, lead)
            }
            _ => Self::together(survey),
        };
        let shown = cast.members().count();
        cast.choice = cast.choice.filter(|_| shown < count);
        cast.choice = cast.choice.map(|how| format!("{shown} of {}: {how}.", counted(count, "configuration")));
        cast
    }

    fn together(survey: &Survey) -> Self {
        let factors = &survey.factors;
        let levels = |config: u32| factors.iter().map(move |factor| (factor, factor.level(config)));
        let mut configs: Vec<u32> = survey.findings.standings.iter().map(|standing| standing.config).collect();
        configs.sort_by_cached_key(|&config| levels(config).map(|(_, level)| level).collect::<Vec<_>>());
        let configs = evenly(&configs, MOST_LINES);
        let is_ordered = matches!(&factors[..], [only] if only.is_continuous());
        let member = |(order, &config): (usize, &u32)| {
            let label = levels(config).map(|(factor, level)| factor.name(level)).collect::<Vec<_>>().join(", ");
            Member { config, stroke: Stroke::series(order, configs.len(), is_ordered), label, order }
        };
        Self {
            panels: vec![(String::new(), configs.iter().enumerate().map(member).collect())],
            legend_title: factors.iter().map(|factor| factor.label.as_str()).collect::<Vec<_>>().join(", "),
            choice: Some("evenly spaced ones".into()),
        }
    }

    /// The best trials of each group.
    fn leaders(survey: &Survey) -> Self {
        let groups: Vec<_> = survey.findings.groups().collect();
        let panel = |group: &[Standing]| {
            let member = |(order, standing): (usize, &Standing)| {
                let trial = if groups.len() == 1 { format!(" (trial {})", standing.config + 1) } else { String::new() };
                let stroke = Stroke::series(order, FEW_LEVELS, false);
                Member { config: standing.config, stroke, label: format!("{}{trial}", standing.rank), order }
            };
            (survey.per_label(group[0].config), group.iter().take(5).enumerate().map(member).collect())
        };
        let panels = evenly(&groups, MOST_PANELS).into_iter().map(panel).collect();
        Self { panels, legend_title: "rank".into(), choice: Some("the best".into()) }
    }

    /// In each panel, the configurations that differ from its best one only in `lead`.
    fn slices(survey: &Survey, lead: &Factor) -> Self {
        let others: Vec<&Factor> = survey.by_influence().into_iter().filter(|other| other.axes != lead.axes).collect();
        let facet =
            others.first().filter(|facet| facet.len() <= MOST_PANELS && others.iter().all(|other| !other.is_per));
        let anchors: Vec<u32> = match facet {
            Some(facet) => {
                survey.best_in_cells(facet.len(), |config| facet.level(config)).into_iter().flatten().collect()
            }
            None => evenly(&survey.findings.groups().map(|group| group[0].config).collect::<Vec<_>>(), MOST_PANELS),
        };
        let is_titled = |factor: &Factor| facet.map_or(factor.is_per, |facet| facet.axes == factor.axes);
        let mut levels =
            evenly(&(0..lead.len()).collect::<Vec<_>>(), if lead.len() > MOST_LINES { 7 } else { MOST_LINES });
        levels.extend(anchors.iter().map(|&anchor| lead.level(anchor)));
        levels.sort_unstable();
        levels.dedup();
        let panel = |&anchor: &u32| {
            let configs = survey.findings.standings.iter().map(|standing| standing.config);
            let slice = configs.filter(|&config| others.iter().all(|other| other.level(config) == other.level(anchor)));
            let member = |config: u32| {
                let order = levels.binary_search(&lead.level(config)).ok()?;
                let stroke = Stroke::series(order, levels.len(), lead.is_continuous());
                Some(Member { config, stroke, label: lead.name(levels[order]), order })
            };
            let mut members: Vec<_> = slice.filter_map(member).collect();
            members.sort_by_key(|member| member.order);
            (survey.label(anchor, is_titled), members)
        };
        let held = |factor: &Factor| factor.axes != lead.axes && !is_titled(factor);
        let choice = match anchors[..] {
            _ if !survey.factors.iter().any(held) => "evenly spaced ones, and the best".into(),
            [anchor] => format!("those with the best one's {}", survey.label(anchor, held)),
            _ => "the other settings are those of each panel's best".into(),
        };
        Self { panels: anchors.iter().map(panel).collect(), legend_title: lead.label.clone(), choice: Some(choice) }
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.panels.iter().flat_map(|(_, members)| members)
    }

    /// With a key for each line that `is_drawn`, and a caption on which are shown.
    pub fn figure(&self, name: &str, title: &str, is_drawn: impl Fn(&Member) -> bool) -> Figure {
        let mut figure = Figure::new(name, title);
        let mut members: Vec<_> = self.members().filter(|member| is_drawn(member)).collect();
        members.sort_by_key(|member| member.order);
        members.iter().for_each(|member| figure.legend.add(Symbol::Line(member.stroke), &member.label));
        figure.legend.title = self.legend_title.clone();
        figure.caption.extend(self.choice.clone());
        figure
    }

    /// Says what lines and bands stand for, if configurations have several runs.
    pub fn statistics(&self, survey: &Survey) -> Option<String> {
        let counts = || self.members().map(|member| survey.findings.summary(member.config).runs as usize);
        let runs = match (counts().min()?, counts().max()?) {
            (_, 1) => return None,
            (_, most) if most > MOST_RUNS_IN_A_LINE => format!("each configuration's first {MOST_RUNS_IN_A_LINE}"),
            (least, most) if least == most => grouped(most),
            _ => "each configuration's".into(),
        };
        Some(format!("Lines are medians and bands quartiles, over {runs} runs."))
    }
}
