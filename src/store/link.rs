//! The record that leads from a trajectory to a stored run, and its bytes.

use super::record::{Decoder, IS_LINK, put_position};
use crate::plan::Id;
use crate::train::Position;

/// Lets a run of another length find a stored run on its trajectory.
#[derive(Clone, Copy)]
pub struct Link {
    pub trajectory: Id,
    pub run: Id,
    /// How far the run got.
    pub position: Position,
    pub offer: Offer,
}

/// What a stored run has for one of another length.
#[derive(Clone, Copy, PartialEq)]
pub enum Offer {
    /// Its result, for any run that is long enough to end so too.
    EarlyEnd,
    /// The state in its own record.
    Suspended,
    /// The state after its last update.
    Kept(KeptAt),
}

/// A frame in a file of kept states.
#[derive(Clone, Copy, PartialEq)]
pub struct KeptAt {
    pub file: u64,
    pub offset: u64,
}

impl Link {
    /// It starts as a record that holds nothing, of a run that no plan has.
    pub(super) fn encode(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.trajectory.0.to_le_bytes());
        bytes.push(IS_LINK);
        bytes.extend(self.run.0.to_le_bytes());
        put_position(bytes, self.position);
        match self.offer {
            Offer::EarlyEnd => bytes.push(0),
            Offer::Suspended => bytes.push(1),
            Offer::Kept(KeptAt { file, offset }) => {
                bytes.push(2);
                bytes.extend([file, offset].map(u64::to_le_bytes).as_flattened());
            }
        }
    }

    /// `None` for any other record too.
    #[inline]
    pub(super) fn decode(payload: &[u8]) -> Option<Self> {
        let mut decoder = Decoder(payload);
        let trajectory = Id(u128::from_le_bytes(decoder.bytes()?));
        let [IS_LINK] = decoder.bytes()? else { return None };
        let (run, position) = (Id(u128::from_le_bytes(decoder.bytes()?)), decoder.position()?);
        let offer = match decoder.bytes()? {
            [0] => Offer::EarlyEnd,
            [1] => Offer::Suspended,
            [2] => {
                let (file, offset) = (u64::from_le_bytes(decoder.bytes()?), u64::from_le_bytes(decoder.bytes()?));
                Offer::Kept(KeptAt { file, offset })
            }
            _ => return None,
        };
        Some(Self { trajectory, run, position, offer })
    }
}
