//! What is wrong with the runs, or keeps one field of these states from explaining them.

use roa_ode::{Omission, OmissionKind, Unexcited};

/// A flaw that learning found, and allowed for. Runs are given by name, and states by index.
#[derive(Debug, Clone)]
pub enum Flaw {
    /// These stretches, all of one kind, were not free motion and were left out.
    LeftOut(Vec<(String, Omission)>),
    /// These logs fit no field that fits the others, and were left out of the fit.
    Outliers(Vec<String>),
    /// The system changed steadily from the first of these runs to the second.
    Drift([String; 2], Share),
    /// The system changed just before this run, and stayed so.
    Step(String, Share),
    /// These runs are of a system that differs from that of the others.
    RigsDiffer(Vec<String>, Share),
    /// Something that is no state settles at the start of each run.
    HiddenState {
        /// The state that shows it most.
        state: usize,
        /// The farthest that it moved a start, in that state's unit.
        size: f64,
        /// The time that was left out of the fit at each start.
        settling: f64,
    },
    /// The field errs on runs that it was not fitted to, by more than their noise explains. This one fits worst.
    ModelError(String, Share),
    /// No field fitted the widest motion, which these runs hold, well enough for a region. It was left out.
    TooWide(Vec<String>),
    /// The states do not determine their rates: the field explains only this share of the slopes.
    NoState(f64),
    /// Some combination of the states was never disturbed.
    Unexcited(Unexcited),
    /// These runs left a region that the field supports, so it was shrunk.
    Contradiction(Vec<String>),
}

/// An error in the rate of one state.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Share {
    /// The state in which it is largest.
    pub state: usize,
    /// Its size, as a share of the rates.
    pub size: f64,
}

impl Flaw {
    /// A code for scripts, which later versions keep.
    pub fn code(&self) -> &'static str {
        match self {
            Self::LeftOut(stretches) => {
                stretches.first().map_or("", |(_, it)| omission_code(it.kind))
            }
            Self::Outliers(_) => "outliers",
            Self::Drift(..) => "drift",
            Self::Step(..) | Self::RigsDiffer(..) => "rigs-differ",
            Self::HiddenState { .. } => "hidden-state",
            Self::ModelError(..) => "model-error",
            Self::TooWide(_) => "too-wide",
            Self::NoState(_) => "no-state",
            Self::Unexcited(_) => "unexcited",
            Self::Contradiction(_) => "contradiction",
        }
    }

    /// The runs to look at.
    pub fn runs(&self) -> Vec<&str> {
        let mut names: Vec<&String> = match self {
            Self::LeftOut(stretches) => stretches.iter().map(|(name, _)| name).collect(),
            Self::Outliers(names)
            | Self::TooWide(names)
            | Self::RigsDiffer(names, _)
            | Self::Contradiction(names) => names.iter().collect(),
            Self::Drift(names, _) => names.iter().collect(),
            Self::Step(name, _) | Self::ModelError(name, _) => vec![name],
            Self::HiddenState { .. } | Self::NoState(_) | Self::Unexcited(_) => Vec::new(),
        };
        names.dedup();
        names.into_iter().map(String::as_str).collect()
    }

    /// Whether it would cost as much of the region after any number of runs like these.
    pub fn is_systematic(&self) -> bool {
        !matches!(self, Self::LeftOut(_) | Self::Outliers(_))
    }
}

pub(crate) fn omission_code(kind: OmissionKind) -> &'static str {
    match kind {
        OmissionKind::Trigger => "trigger",
        OmissionKind::Padding => "padding",
        OmissionKind::Drive => "driven",
        OmissionKind::Push => "pushed",
        OmissionKind::Clipped { .. } => "clipped",
    }
}
