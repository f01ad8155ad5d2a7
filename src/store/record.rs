//! What the journal holds of one run after one stretch of training, and its bytes: all little-endian.

use crate::nn::Moments;
use crate::plan::Id;
use crate::train::{
    Best, Curve, CurveColumns, CurvePoints, Evaluation, Extras, FoldSums, Outcome, Position, Recording, ScoreSet,
    Scores, Segment, Stage, State, Status,
};

const HAS_OUTCOME: u8 = 1;
const HAS_CURVE: u8 = 2;
const HAS_PARAMETERS: u8 = 4;
const HAS_STATE: u8 = 8;
/// They come last, followed by their length, so that version 0.1.0 can pass over them.
const HAS_FOLD_SUMS: u8 = 16;
const HAS_CUT_EPOCH: u8 = 32;
/// The only part of its record.
pub const IS_LINK: u8 = 64;
const NO_EPOCH: u32 = Outcome::NO_EPOCH;
/// In the length of a list of numbers: they are stored as `f32`.
const IS_NARROW: u64 = 1 << 63;

/// A stretch of a curve that lacks none of the points of its recording.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub recording: Recording,
    /// From the first epoch that it answers for, to the first that it does not.
    pub epochs: [u32; 2],
}

impl Stretch {
    /// Whether it has a point at `epoch`, in a run of `budget` epochs that may be known to end at `last`.
    pub fn holds(self, epoch: u32, budget: u32, last: Option<u32>) -> bool {
        let [from, end] = self.epochs;
        (from..end).contains(&epoch) && (Some(epoch) == last || self.recording.points.next(epoch, budget) == epoch)
    }
}

pub struct Record {
    pub id: Id,
    pub stretch: Stretch,
    pub segment: Segment,
}

/// The start of a record, which is all that finding finished work needs.
pub struct Head {
    pub id: Id,
    pub outcome: Option<Outcome>,
    /// Undefined without an outcome.
    pub scores: Scores,
    pub stretch: Option<Stretch>,
    pub position: Option<Position>,
    pub has_parameters: bool,
    pub fold_sums: Option<FoldSums>,
}

/// The rest of a record. Each part may be there without the others.
#[derive(Default)]
pub struct Body {
    pub curve: Curve,
    pub parameters: Option<Vec<f64>>,
    pub state: Option<State>,
}

fn put_words<const N: usize>(bytes: &mut Vec<u8>, words: [u32; N]) {
    bytes.extend(words.map(u32::to_le_bytes).as_flattened());
}

pub fn put_position(bytes: &mut Vec<u8>, Position { epoch, batch }: Position) {
    put_words(bytes, [epoch, batch]);
}

fn put_numbers(bytes: &mut Vec<u8>, numbers: &[f64]) {
    bytes.extend((numbers.len() as u64).to_le_bytes());
    bytes.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
}

/// In half the bytes if that loses nothing, as for a run in `f32`. Version 0.1.0 cannot read it.
fn put_numbers_narrowly(bytes: &mut Vec<u8>, numbers: &[f64]) {
    if numbers.iter().any(|&number| f64::from(number as f32).to_bits() != number.to_bits()) {
        return put_numbers(bytes, numbers);
    }
    bytes.extend((numbers.len() as u64 | IS_NARROW).to_le_bytes());
    bytes.extend(numbers.iter().flat_map(|&number| (number as f32).to_le_bytes()));
}

fn put_evaluation(bytes: &mut Vec<u8>, evaluation: &Evaluation) {
    let Outcome { status, is_final, epochs, budget, epoch_steps, cut_steps, best_epoch } = evaluation.outcome;
    let scores = &evaluation.scores.0;
    let defined = scores.iter().enumerate().fold(0, |bits, (index, value)| bits | u32::from(!value.is_nan()) << index);
    bytes.extend([status as u8, is_final.into()]);
    put_words(bytes, [epochs, budget, epoch_steps, best_epoch, defined]);
    if cut_steps > 0 {
        put_words(bytes, [cut_steps]);
    }
    for index in ScoreSet(defined).indices() {
        bytes.extend(scores[index].to_le_bytes());
    }
}

fn put_stretch(bytes: &mut Vec<u8>, Stretch { recording, epochs: [from, end] }: Stretch) {
    let points = match recording.points {
        CurvePoints::None | CurvePoints::Auto => 0,
        CurvePoints::All => 1,
        CurvePoints::Even(count) => count,
    };
    put_words(bytes, [points, recording.extras.0.into(), from, end]);
}

fn put_curve(bytes: &mut Vec<u8>, Curve { columns, epochs, values }: &Curve) {
    put_words(bytes, [columns.scores.0, columns.parameters as u32, columns.predictions as u32, epochs.len() as u32]);
    if columns.extras.are_by_layer() {
        put_words(bytes, [columns.layers as u32]);
    }
    bytes.extend(epochs.iter().flat_map(|epoch| epoch.to_le_bytes()));
    put_numbers(bytes, values);
}

/// All but its position, which is in the head.
fn put_state(
    bytes: &mut Vec<u8>,
    State { parameters, moments, best, .. }: &State,
    put_numbers: fn(&mut Vec<u8>, &[f64]),
) {
    put_numbers(bytes, parameters);
    put_numbers(bytes, &moments.values);
    put_numbers(bytes, &moments.powers);
    put_words(bytes, [best.as_ref().map_or(NO_EPOCH, |best| best.epoch)]);
    if let Some(best) = best {
        bytes.extend(best.badness.to_le_bytes());
        put_numbers(bytes, &best.parameters);
    }
}

fn put_fold_sums(bytes: &mut Vec<u8>, FoldSums { rows, outputs, classes }: &FoldSums) {
    let start = bytes.len();
    bytes.extend(rows.to_le_bytes());
    put_numbers(bytes, outputs.as_flattened());
    put_numbers(bytes, classes.as_flattened());
    bytes.extend(((bytes.len() - start) as u64).to_le_bytes());
}

impl Record {
    /// A record of a run whose `segment` started at `from`.
    pub fn new(id: Id, recording: Recording, from: Position, segment: Segment) -> Self {
        let end = match &segment.stage {
            Stage::Paused(state) => state.position.first_unmeasured(),
            Stage::Suspended(evaluation, _) | Stage::Finished(evaluation, _) => evaluation.outcome.epochs + 1,
        };
        Self { id, stretch: Stretch { recording, epochs: [from.first_unmeasured(), end] }, segment }
    }

    /// Whether `encode_results` has anything to tell.
    pub(super) fn has_results(&self) -> bool {
        self.segment.stage.evaluation().is_some() || self.segment.curve.columns.width() > 0
    }

    /// Appends all but the state of a paused or finished run, which goes into a file that can be removed.
    pub(super) fn encode_results(&self, bytes: &mut Vec<u8>) {
        let Segment { stage, curve } = &self.segment;
        let curve = (self.stretch.recording.points != CurvePoints::None).then_some((self.stretch, curve));
        let state = stage.state().filter(|_| matches!(stage, Stage::Suspended(..)));
        encode(bytes, self.id, stage.evaluation(), curve, state);
    }

    /// Appends only the state.
    pub(super) fn encode_checkpoint(&self, bytes: &mut Vec<u8>) {
        encode(bytes, self.id, None, None, self.segment.stage.state());
    }
}

pub fn encode_kept_state(bytes: &mut Vec<u8>, state: &State) {
    put_position(bytes, state.position);
    put_state(bytes, state, put_numbers_narrowly);
}

pub fn encode(
    bytes: &mut Vec<u8>,
    id: Id,
    evaluation: Option<&Evaluation>,
    curve: Option<(Stretch, &Curve)>,
    state: Option<&State>,
) {
    let parameters = evaluation.and_then(|evaluation| evaluation.parameters.as_ref());
    let fold_sums = evaluation.and_then(|evaluation| evaluation.fold_sums.as_ref());
    let parts = [
        (evaluation.is_some(), HAS_OUTCOME),
        (evaluation.is_some_and(|evaluation| evaluation.outcome.cut_steps > 0), HAS_CUT_EPOCH),
        (curve.is_some(), HAS_CURVE),
        (parameters.is_some(), HAS_PARAMETERS),
        (state.is_some(), HAS_STATE),
        (fold_sums.is_some(), HAS_FOLD_SUMS),
    ];
    bytes.extend(id.0.to_le_bytes());
    bytes.push(parts.into_iter().map(|(is_there, bit)| u8::from(is_there) * bit).sum());
    if let Some(evaluation) = evaluation {
        put_evaluation(bytes, evaluation);
    }
    if let Some((stretch, _)) = curve {
        put_stretch(bytes, stretch);
    }
    if let Some(state) = state {
        put_position(bytes, state.position);
    }
    // The head ends here.
    if let Some((_, curve)) = curve {
        put_curve(bytes, curve);
    }
    if let Some(parameters) = parameters {
        put_numbers(bytes, parameters);
    }
    if let Some(state) = state {
        put_state(bytes, state, put_numbers);
    }
    if let Some(sums) = fold_sums {
        put_fold_sums(bytes, sums);
    }
}

pub struct Decoder<'a>(pub &'a [u8]);

/// Each gives `None` for bytes that this version cannot have written.
impl Decoder<'_> {
    pub fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*bytes)
    }

    fn words<const N: usize>(&mut self) -> Option<[u32; N]> {
        let words = self.0.split_off(..4 * N)?.as_chunks().0;
        Some(std::array::from_fn(|place| u32::from_le_bytes(words[place])))
    }

    fn numbers(&mut self) -> Option<Vec<f64>> {
        let len = u64::from_le_bytes(self.bytes()?);
        let count = usize::try_from(len & !IS_NARROW).ok()?;
        if len & IS_NARROW != 0 {
            let (numbers, _) = self.0.split_off(..count.checked_mul(4)?)?.as_chunks();
            return Some(numbers.iter().map(|&number| f32::from_le_bytes(number).into()).collect());
        }
        Some(self.0.split_off(..count.checked_mul(8)?)?.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect())
    }

    pub fn position(&mut self) -> Option<Position> {
        self.words().map(|[epoch, batch]| Position { epoch, batch })
    }

    pub fn kept_state(mut self) -> Option<State> {
        let position = self.position()?;
        self.state(position)
    }

    pub fn evaluation(self) -> Option<Evaluation> {
        let Head { outcome, scores, fold_sums, .. } = Decoder(self.0).head()?;
        Some(Evaluation { outcome: outcome?, scores, parameters: self.body()?.parameters, fold_sums })
    }

    #[inline]
    pub fn head(&mut self) -> Option<Head> {
        let id = Id(u128::from_le_bytes(self.bytes()?));
        let [parts] = self.bytes()?;
        let has_parameters = parts & HAS_PARAMETERS != 0;
        let mut head = Head {
            id,
            outcome: None,
            scores: Scores::UNDEFINED,
            stretch: None,
            position: None,
            has_parameters,
            fold_sums: None,
        };
        if parts & HAS_OUTCOME != 0 {
            let [status, is_final] = self.bytes()?;
            let [epochs, budget, epoch_steps, best_epoch, defined] = self.words()?;
            let [cut_steps] = if parts & HAS_CUT_EPOCH != 0 { self.words()? } else { [0] };
            for index in ScoreSet(defined).indices() {
                *head.scores.0.get_mut(index)? = f64::from_le_bytes(self.bytes()?);
            }
            let status = Status::from_repr(status)?;
            head.outcome =
                Some(Outcome { status, is_final: is_final == 1, epochs, budget, epoch_steps, cut_steps, best_epoch });
        }
        if parts & HAS_CURVE != 0 {
            let [points, extras, from, end] = self.words()?;
            let points = match points {
                0 => CurvePoints::Auto,
                1 => CurvePoints::All,
                count => CurvePoints::Even(count),
            };
            head.stretch =
                Some(Stretch { recording: Recording { points, extras: Extras(extras as u16) }, epochs: [from, end] });
        }
        if parts & HAS_STATE != 0 {
            head.position = self.position();
        }
        if parts & HAS_FOLD_SUMS != 0 {
            let (before, len) = self.0.split_last_chunk()?;
            let start = before.len().checked_sub(usize::try_from(u64::from_le_bytes(*len)).ok()?)?;
            head.fold_sums = Some(Decoder(&before[start..]).fold_sums()?);
        }
        Some(head)
    }

    fn fold_sums(mut self) -> Option<FoldSums> {
        Some(FoldSums {
            rows: f64::from_le_bytes(self.bytes()?),
            outputs: self.numbers()?.as_chunks().0.into(),
            classes: self.numbers()?.as_chunks().0.into(),
        })
    }

    /// Passes over the head.
    pub fn body(mut self) -> Option<Body> {
        let head = self.head()?;
        let mut body = Body::default();
        if let Some(stretch) = head.stretch {
            body.curve = self.curve(stretch.recording.extras)?;
        }
        if head.has_parameters {
            body.parameters = Some(self.numbers()?);
        }
        if let Some(position) = head.position {
            body.state = Some(self.state(position)?);
        }
        Some(body)
    }

    fn curve(&mut self, extras: Extras) -> Option<Curve> {
        let [scores, parameters, predictions, points] = self.words()?;
        let [layers] = if extras.are_by_layer() { self.words()? } else { [0] };
        let [layers, parameters, predictions] = [layers, parameters, predictions].map(|count| count as usize);
        let columns = CurveColumns { scores: ScoreSet(scores), extras, layers, parameters, predictions };
        let (epochs, _) = self.0.split_off(..4 * points as usize)?.as_chunks();
        let epochs = epochs.iter().copied().map(u32::from_le_bytes).collect();
        Some(Curve { columns, epochs, values: self.numbers()? })
    }

    fn state(&mut self, position: Position) -> Option<State> {
        let parameters = self.numbers()?;
        let moments = Moments { values: self.numbers()?, powers: self.numbers()?.try_into().ok()? };
        let best = match self.words()? {
            [NO_EPOCH] => None,
            [epoch] => Some(Best { epoch, badness: f64::from_le_bytes(self.bytes()?), parameters: self.numbers()? }),
        };
        Some(State { position, parameters, moments, best })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::train::Score;

    #[test]
    fn a_run_reads_back_exactly_with_or_without_its_state() {
        let mut scores = Scores::UNDEFINED;
        (scores[Score::TRAIN_LOSS], scores[Score::VAL_LOSS]) = (117.633_311_394_000_17, f64::INFINITY);
        let outcome = Outcome {
            status: Status::Stopped,
            is_final: true,
            epochs: 7,
            budget: 9,
            epoch_steps: 3,
            cut_steps: 2,
            best_epoch: 0,
        };
        let state = State {
            position: Position { epoch: 7, batch: 0 },
            parameters: vec![0.1, -2.0],
            moments: Moments { values: vec![3.0, 4.0], powers: [0.5, 0.25] },
            best: Some(Best { epoch: 0, badness: 1.5, parameters: vec![5.0, 6.0] }),
        };
        let mut bytes = Vec::new();
        encode_kept_state(&mut bytes, &state);
        assert_eq!(Decoder(&bytes).kept_state().as_ref(), Some(&state));

        let evaluation = Evaluation { outcome, scores, parameters: None, fold_sums: None };
        for stage in [Stage::Finished(evaluation.clone(), None), Stage::Suspended(evaluation, state)] {
            let state = stage.state().cloned();
            let segment = Segment { stage, curve: Curve::default() };
            let mut bytes = Vec::new();
            Record::new(Id(5), Recording::default(), Position::default(), segment).encode_results(&mut bytes);
            let head = Decoder(&bytes).head().unwrap();
            assert_eq!(format!("{:?}", (head.outcome, head.scores)), format!("{:?}", (Some(outcome), scores)));
            assert_eq!(Decoder(&bytes).body().unwrap().state, state);
            assert!(Decoder(&bytes[..bytes.len() - 1]).body().is_none());
        }
    }
}
