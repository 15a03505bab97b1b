//! Finds where a run that was at rest, or on its way there, is thrown out and then comes back.
//!
//! Free motion grows out of what came before it. A push follows a calm that is many times as long
//! as the throw, and shows no sign of it.

use super::signal::{Signal, largest};
use roa_math::median;
use roa_sim::Domain;
use std::ops::Range;

/// The last share of a run, which shows where it rests.
const TAIL: f64 = 0.1;
/// A state's unit is its reach, but at least this many deviations of its noise, so that noise alone stays small.
const LEAST_UNIT: f64 = 30.0;
/// Distances within this many noise floors are not told apart.
const BAND: f64 = 3.0;
/// A throw takes two blocks of samples, after a calm of this many.
const CALM: usize = 8;
/// It multiplies the distance by this. A run that only passes through rest manages 1.5, and 2.25 if it lingers.
const THROW: f64 = 2.5;
/// The calm's last block may exceed the others by this factor. More is growth that led up to the throw.
const STEADY: f64 = 1.05;
/// A throw reaches this share of the run's farthest, as the wobble of a dying run does not,
const LEAST_SHARE: f64 = 0.1;
/// and this share of the half-ranges.
const LEAST_THROW: f64 = 0.03;
/// A run is back where it was within this factor of the calm's distance.
const BACK: f64 = 1.25;
/// It takes this many times as long to come back as it took to go out. A free orbit is about even.
const SLOWER: usize = 2;
/// It then stays this many times as long as it had before, which a cycle of bursts never does.
const OUTLASTS: f64 = 1.5;
/// An earlier peak is comparable with the throw if it reached this share of it.
const AS_FAR: f64 = 2.0 / 3.0;
/// Distances within this share are the same: those of a cycle's bursts, or of a push that is held.
const SAME: f64 = 0.05;

/// The samples of each push that is not within one of `known`.
pub(super) fn stretches(
    signal: &Signal,
    domain: &Domain,
    known: &[Range<usize>],
) -> Vec<Range<usize>> {
    let Some(path) = Path::new(signal, domain) else { return Vec::new() };
    let mut found = known.to_vec();
    let (mut blocks, mut width) = (path.distances.clone(), 1);
    while blocks.len() > CALM + 2 {
        for (first, window) in blocks.windows(CALM + 2).enumerate() {
            let (calm, throw) = window.split_at(CALM);
            let height = largest(throw);
            if height < path.least_throw || height < THROW * calm[CALM - 1] {
                continue;
            }
            let (level, onset) = (largest(calm).max(path.band), (first + CALM) * width);
            let is_new =
                |old: &Range<usize>| old.end + width < onset || onset + 2 * width < old.start;
            if height > THROW * level + path.band
                && calm[CALM - 1] <= STEADY * largest(&calm[..CALM - 1]).max(path.band)
                && found.iter().all(is_new)
            {
                found.extend(path.push(onset, width, level));
            }
        }
        blocks = blocks.chunks_exact(2).map(largest).collect();
        width *= 2;
    }
    found.split_off(known.len())
}

/// A run's distances from where it ends.
struct Path {
    distances: Vec<f64>,
    /// The distance that noise explains.
    band: f64,
    /// The farthest that its tail goes.
    tail: f64,
    least_throw: f64,
}

impl Path {
    fn new(signal: &Signal, domain: &Domain) -> Option<Self> {
        let tail = signal.count() - (TAIL * signal.count() as f64) as usize;
        let (mut squares, mut floor, mut widest) = (vec![0.0; signal.count()], 0.0, 0.0_f64);
        for column in &signal.columns {
            let rest = median(column.values[tail..].iter().copied())?;
            let reach = column.values.iter().fold(0.0, |most, x| (x - rest).abs().max(most));
            let unit = reach.max(LEAST_UNIT * column.noise).max(f64::MIN_POSITIVE);
            for (square, value) in squares.iter_mut().zip(&column.values) {
                *square += ((value - rest) / unit).powi(2);
            }
            floor += (column.noise / unit).powi(2);
            widest = widest.max(2.0 * reach / domain.axes()[column.state].width());
        }
        let distances: Vec<f64> = squares.into_iter().map(f64::sqrt).collect();
        let (band, tail) = (BAND * f64::sqrt(floor), largest(&distances[tail..]));
        let least_throw =
            (LEAST_SHARE.max(LEAST_THROW / widest) * largest(&distances)).max(THROW * tail);
        Some(Self { distances, band, tail, least_throw })
    }

    /// The samples of a throw that begins after `onset` from a calm at `level`, if it is a push.
    fn push(&self, onset: usize, width: usize, level: f64) -> Option<Range<usize>> {
        let (distances, back) = (&self.distances, BACK * level + self.band);
        let peak = self.peak(onset, width);
        let is_out = |distance: &f64| *distance > back;
        let (came_in, came_back) =
            (distances[..onset].iter().rposition(is_out), distances.iter().rposition(is_out)?);
        let (waited, stays) = (onset - came_in.unwrap_or(0), distances.len() - came_back);
        let was_at_rest = level <= BACK * self.tail.max(self.band);
        let repeats = (largest(&distances[..onset]) / distances[peak] - 1.0).abs() < SAME;
        let is_push = (came_in.is_some() || was_at_rest)
            && !self.is_lull(onset, peak, CALM * width)
            && came_back >= peak + SLOWER * (peak - onset)
            && stays >= (CALM * width / 2).max(SLOWER * (peak - onset))
            && (stays as f64 > OUTLASTS * waited as f64 || (was_at_rest && !repeats));
        let is_held = |distance: &&f64| **distance > (1.0 - SAME) * distances[peak] - self.band;
        let end = peak + distances[peak..].iter().take_while(is_held).count();
        // The force acts before the distance shows it, and a rest alone teaches nothing.
        let start =
            if came_in.is_some() { onset.saturating_sub((2 * width).max(peak - onset)) } else { 0 };
        is_push.then_some(start..end)
    }

    /// Whether a calm is only a moment in which modes cancel: it came far sooner after such a peak than the next does.
    fn is_lull(&self, onset: usize, peak: usize, calm: usize) -> bool {
        let was_as_far = |distance: &f64| *distance > AS_FAR * self.distances[peak];
        let Some(last_far) = self.distances[..onset].iter().rposition(was_as_far) else {
            return false;
        };
        let mut length = 0;
        let ends_calm = |distance: &f64| {
            length = if THROW * distance > self.distances[peak] { 0 } else { length + 1 };
            length >= calm
        };
        let next = self.distances[peak..].iter().position(ends_calm);
        next.is_none_or(|next| next > SLOWER * (onset - last_far))
    }

    /// The top of a throw: the farthest sample that no other soon passes.
    fn peak(&self, onset: usize, width: usize) -> usize {
        let mut peak = onset;
        for (at, &distance) in self.distances.iter().enumerate().skip(onset) {
            if at > peak + (peak - onset).max(2 * width) {
                break;
            }
            peak = if distance > self.distances[peak] + self.band { at } else { peak };
        }
        peak
    }
}
