//! What a sweep tells whoever is watching it.

/// Something that happened during a sweep. Events come from several threads.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Worth knowing, and not an error.
    Notice(&'a str),
    /// Training starts, or another round of it.
    Started {
        /// The runs of this round.
        runs: usize,
    },
    /// The round has come further.
    Progress {
        /// Its runs that have ended.
        finished: usize,
        /// The estimated share of its work that is done, from 0 to 1.
        share: f64,
    },
    /// A long pack is still training.
    Training {
        /// Which thread has it, from 0.
        slot: usize,
        /// Its first run, and how many others it has.
        label: &'a str,
        /// The passes that it has made.
        epoch: u32,
        /// The passes that it is to make.
        epochs: u32,
        /// The training loss of one of its runs, on a sample of rows.
        loss: f64,
    },
    /// A thread has put its pack down.
    PackEnded {
        /// Which thread, from 0.
        slot: usize,
        /// The runs in the pack.
        runs: usize,
        /// How long it trained.
        seconds: f64,
    },
}
