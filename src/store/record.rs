//! What the journal holds of one run after one stretch of training, and its bytes: all little-endian.

use crate::nn::Moments;
use crate::plan::Id;
use crate::train::{
    Advanced, Best, Curve, CurveColumns, CurvePoints, Outcome, Position, Recording, ScoreSet, Scores, State, Status,
};

const HAS_OUTCOME: u8 = 1;
const HAS_CURVE: u8 = 2;
const HAS_PARAMETERS: u8 = 4;
const HAS_STATE: u8 = 8;
const NO_EPOCH: u32 = u32::MAX;

/// A stretch of a curve that lacks none of the points of its recording.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub recording: Recording,
    /// From the first epoch that it answers for, to the first that it does not.
    pub epochs: [u32; 2],
}

pub struct Record {
    pub id: Id,
    pub stretch: Stretch,
    pub advanced: Advanced,
}

/// The start of a record, which is all that finding finished work needs.
pub struct Head {
    pub id: Id,
    pub outcome: Option<Outcome>,
    pub stretch: Option<Stretch>,
    pub position: Option<Position>,
    pub has_parameters: bool,
}

fn put_words<const N: usize>(bytes: &mut Vec<u8>, words: [u32; N]) {
    bytes.extend(words.map(u32::to_le_bytes).as_flattened());
}

fn put_numbers(bytes: &mut Vec<u8>, numbers: &[f64]) {
    bytes.extend((numbers.len() as u64).to_le_bytes());
    bytes.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
}

impl Record {
    /// A record of a run whose `advanced` started at `from`.
    pub fn new(id: Id, recording: Recording, from: Position, advanced: Advanced) -> Self {
        let paused_at = advanced.state.as_ref().map(|state| state.position.first_unmeasured());
        let end = advanced.outcome.map(|outcome| outcome.epochs + 1).or(paused_at).unwrap_or(0);
        Self { id, stretch: Stretch { recording, epochs: [from.first_unmeasured(), end] }, advanced }
    }

    /// Appends either only the state, or all else, or both.
    pub(super) fn encode(&self, bytes: &mut Vec<u8>, with_results: bool, with_state: bool) {
        let Advanced { state, outcome, parameters, curve } = &self.advanced;
        let (outcome, parameters) = (outcome.filter(|_| with_results), parameters.as_ref().filter(|_| with_results));
        let (state, recording) = (state.as_ref().filter(|_| with_state), self.stretch.recording);
        let has_curve = with_results && recording.points != CurvePoints::None;
        let parts = [
            (outcome.is_some(), HAS_OUTCOME),
            (has_curve, HAS_CURVE),
            (parameters.is_some(), HAS_PARAMETERS),
            (state.is_some(), HAS_STATE),
        ];
        bytes.extend(self.id.0.to_le_bytes());
        bytes.push(parts.into_iter().map(|(is_there, bit)| u8::from(is_there) * bit).sum());
        if let Some(Outcome { status, is_final, epochs, budget, batches, best_epoch, scores }) = outcome {
            let defined = ScoreSet(
                scores.0.iter().enumerate().fold(0, |bits, (index, value)| bits | u32::from(!value.is_nan()) << index),
            );
            bytes.extend([status as u8, is_final.into()]);
            put_words(bytes, [epochs, budget, batches, best_epoch.unwrap_or(NO_EPOCH), defined.0]);
            defined.indices().for_each(|index| bytes.extend(scores.0[index].to_le_bytes()));
        }
        if has_curve {
            let points = match recording.points {
                CurvePoints::None | CurvePoints::Auto => 0,
                CurvePoints::All => 1,
                CurvePoints::Even(count) => count,
            };
            put_words(bytes, [points, recording.extras.into(), self.stretch.epochs[0], self.stretch.epochs[1]]);
        }
        if let Some(state) = state {
            put_words(bytes, [state.position.epoch, state.position.batch]);
        }
        if has_curve {
            let columns = curve.columns;
            put_words(
                bytes,
                [columns.scores.0, columns.parameters as u32, columns.predictions as u32, curve.epochs.len() as u32],
            );
            bytes.extend(curve.epochs.iter().flat_map(|epoch| epoch.to_le_bytes()));
            put_numbers(bytes, &curve.values);
        }
        if let Some(parameters) = parameters {
            put_numbers(bytes, parameters);
        }
        if let Some(State { parameters, moments, best, .. }) = state {
            [&parameters[..], &moments.values, &moments.powers]
                .into_iter()
                .for_each(|numbers| put_numbers(bytes, numbers));
            put_words(bytes, [best.as_ref().map_or(NO_EPOCH, |best| best.epoch)]);
            if let Some(best) = best {
                bytes.extend(best.badness.to_le_bytes());
                put_numbers(bytes, &best.parameters);
            }
        }
    }
}

pub struct Decoder<'a>(pub &'a [u8]);

/// Each gives `None` for bytes that this version cannot have written.
impl Decoder<'_> {
    fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*bytes)
    }

    fn words<const N: usize>(&mut self) -> Option<[u32; N]> {
        let words = self.0.split_off(..4 * N)?.as_chunks().0;
        Some(std::array::from_fn(|place| u32::from_le_bytes(words[place])))
    }

    fn numbers(&mut self) -> Option<Vec<f64>> {
        let len = usize::try_from(u64::from_le_bytes(self.bytes()?)).ok()?.checked_mul(8)?;
        Some(self.0.split_off(..len)?.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect())
    }

    #[inline]
    pub fn head(&mut self) -> Option<Head> {
        let (id, [parts]) = (Id(u128::from_le_bytes(self.bytes()?)), self.bytes()?);
        let mut head =
            Head { id, outcome: None, stretch: None, position: None, has_parameters: parts & HAS_PARAMETERS != 0 };
        if parts & HAS_OUTCOME != 0 {
            let ([status, is_final], [epochs, budget, batches, best_epoch, defined]) = (self.bytes()?, self.words()?);
            let mut scores = Scores::UNDEFINED;
            for index in ScoreSet(defined).indices() {
                *scores.0.get_mut(index)? = f64::from_le_bytes(self.bytes()?);
            }
            let (status, best_epoch) = (Status::from_repr(status)?, (best_epoch != NO_EPOCH).then_some(best_epoch));
            head.outcome =
                Some(Outcome { status, is_final: is_final == 1, epochs, budget, batches, best_epoch, scores });
        }
        if parts & HAS_CURVE != 0 {
            let [points, extras, from, end] = self.words()?;
            let points = [CurvePoints::Auto, CurvePoints::All]
                .get(points as usize)
                .copied()
                .unwrap_or(CurvePoints::Even(points));
            head.stretch = Some(Stretch { recording: Recording { points, extras: extras as u8 }, epochs: [from, end] });
        }
        if parts & HAS_STATE != 0 {
            head.position = self.words().map(|[epoch, batch]| Position { epoch, batch });
        }
        Some(head)
    }

    pub fn whole(mut self) -> Option<Advanced> {
        let head = self.head()?;
        let mut advanced = Advanced { outcome: head.outcome, ..Advanced::default() };
        if let Some(stretch) = head.stretch {
            let [scores, parameters, predictions, points] = self.words()?;
            let columns =
                CurveColumns::new(stretch.recording, ScoreSet(scores), parameters as usize, predictions as usize);
            let epochs = self
                .0
                .split_off(..4 * points as usize)?
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(u32::from_le_bytes)
                .collect();
            advanced.curve = Curve { columns, epochs, values: self.numbers()? };
        }
        if head.has_parameters {
            advanced.parameters = Some(self.numbers()?);
        }
        if let Some(position) = head.position {
            let (parameters, moments) =
                (self.numbers()?, Moments { values: self.numbers()?, powers: self.numbers()?.try_into().ok()? });
            let best = match self.words()? {
                [NO_EPOCH] => None,
                [epoch] => {
                    Some(Best { epoch, badness: f64::from_le_bytes(self.bytes()?), parameters: self.numbers()? })
                }
            };
            advanced.state = Some(State { position, parameters, moments, best });
        }
        Some(advanced)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::train::Score;

    #[test]
    fn scores_read_back_exactly() {
        let mut scores = Scores::UNDEFINED;
        (scores[Score::TRAIN_LOSS], scores[Score::VAL_LOSS]) = (117.633_311_394_000_17, f64::INFINITY);
        let outcome = Outcome {
            status: Status::Stopped,
            is_final: true,
            epochs: 7,
            budget: 9,
            batches: 3,
            best_epoch: Some(0),
            scores,
        };
        let mut bytes = Vec::new();
        Record::new(
            Id(5),
            Recording::default(),
            Position::default(),
            Advanced { outcome: Some(outcome), ..Advanced::default() },
        )
        .encode(&mut bytes, true, true);
        let read = Decoder(&bytes).whole().unwrap().outcome.unwrap();
        assert_eq!(format!("{read:?}"), format!("{outcome:?}"));
        assert!(Decoder(&bytes[..bytes.len() - 1]).whole().is_none());
    }
}
