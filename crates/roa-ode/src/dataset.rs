//! Prepared runs, and what they show before any field is fitted.

use crate::prepare::{Known, off_scale, prepare};
use crate::{IdentifyError, Recording, Run, Setup, rms_distance};
use roa_math::{median, robust_deviation};

/// No measurement is taken to be finer than this share of a half-range: integration is not, either.
const FINEST_NOISE: f64 = 1e-5;
/// The share of a run, at its end, that shows where it rests. Tuned.
const TAIL: f64 = 0.3;
/// Runs that end within this share of the half-ranges of each other came to the same rest. Tuned.
const SAME_REST: f64 = 0.1;
/// The most runs that have a say in where that is, since each is compared with every other.
const MOST_TAILS: usize = 1000;

/// The runs so far. [`learn`](crate::learn) covers the case in which they are all logs, and come at once.
#[derive(Debug, Clone)]
pub struct Dataset {
    pub(crate) setup: Setup,
    runs: Vec<Run>,
    noise: Vec<f64>,
    rest: Vec<f64>,
    known: Known,
    off_scale: Vec<usize>,
}

/// Where the end of a run is, and how far it moves about that, in half-ranges.
struct Tail {
    centre: Vec<f64>,
    spread: f64,
}

impl Dataset {
    /// No runs yet.
    pub fn new(setup: Setup) -> Result<Self, IdentifyError> {
        if !setup.is_consistent() {
            return Err(IdentifyError::Setup);
        }
        let (noise, rest) = (vec![0.0; setup.domain.dimension()], setup.guess_or_middle());
        Ok(Self {
            setup,
            runs: Vec::new(),
            noise,
            rest,
            known: Known::default(),
            off_scale: Vec::new(),
        })
    }

    /// Adds a run for each recording, smoothing them with one kernel for each state.
    ///
    /// If the runs rest in several places, the one meant is the nearest to `near`, or else to the guess.
    pub fn add(&mut self, batch: &[Recording], near: Option<&[f64]>) -> Result<(), IdentifyError> {
        if let Some(at) = batch.iter().position(|recording| !recording.fits(&self.setup)) {
            return Err(IdentifyError::Recording(self.runs.len() + at));
        }
        let is_off = off_scale(&self.setup, batch);
        let indices = (self.runs.len()..).zip(&is_off);
        self.off_scale.extend(indices.filter_map(|(run, is_off)| is_off.then_some(run)));
        self.runs.extend(prepare(&self.setup, batch, &is_off, &mut self.known));
        self.noise = self.scatter();
        let near = near.or(self.setup.guess.as_deref());
        self.known.rest = self.common_rest(near);
        self.rest = self.known.rest.clone().unwrap_or_else(|| self.setup.guess_or_middle());
        Ok(())
    }

    /// The runs, in the order in which they were added.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The indices of the logs that begin so far beyond the ranges and the others' reach that they must be in other units.
    pub fn off_scale(&self) -> &[usize] {
        &self.off_scale
    }

    /// The standard deviation of each state's samples around their interpolants.
    pub fn noise(&self) -> &[f64] {
        &self.noise
    }

    /// Where the runs come to rest, or oscillate about: the first estimate of the equilibrium.
    pub fn rest(&self) -> &[f64] {
        &self.rest
    }

    fn scatter(&self) -> Vec<f64> {
        let of_state = |(state, scale): (usize, f64)| {
            let errors = |run: &Run| {
                let (raw, smooth) = (run.samples.component(state), run.smooth.component(state));
                raw.into_iter().zip(smooth).map(|(raw, smooth)| raw - smooth)
            };
            robust_deviation(self.runs.iter().flat_map(errors)).max(FINEST_NOISE * scale)
        };
        self.setup.domain.scales().into_iter().enumerate().map(of_state).collect()
    }

    /// The median of the calmer half of the tails that are in one place: the nearest to `near`, or
    /// else the most common.
    fn common_rest(&self, near: Option<&[f64]>) -> Option<Vec<f64>> {
        let (domain, guess) = (&self.setup.domain, self.setup.guess_or_middle());
        let stays = |run: &&Run| {
            domain.contains(run.smooth.end()) && !run.cut_short && run.final_clip().is_none()
        };
        let tail = |run: &Run| {
            let centre = run.tail_centre(TAIL);
            let spread = rms_distance(domain, run.tail(TAIL), &centre);
            Tail { centre: self.setup.point_near(&centre, &guess), spread }
        };
        let mut tails: Vec<Tail> = self.runs.iter().filter(stays).map(tail).collect();
        tails.sort_by(|a, b| a.spread.total_cmp(&b.spread));
        tails.truncate(MOST_TAILS);
        let cluster = |of: &Tail| -> Vec<&Tail> {
            let is_near = |tail: &&Tail| domain.distance(&tail.centre, &of.centre) <= SAME_REST;
            tails.iter().filter(is_near).collect()
        };
        let score = |tail: &Tail| match near {
            Some(near) => domain.distance(&tail.centre, near) + tail.spread,
            None => tail.spread - cluster(tail).len() as f64,
        };
        let (_, chosen) =
            tails.iter().map(|tail| (score(tail), tail)).min_by(|a, b| a.0.total_cmp(&b.0))?;
        let mut same = cluster(chosen);
        same.truncate(same.len().div_ceil(2));
        let middle = |i| median(same.iter().map(|tail| tail.centre[i])).unwrap_or(0.0);
        Some((0..domain.dimension()).map(middle).collect())
    }
}
