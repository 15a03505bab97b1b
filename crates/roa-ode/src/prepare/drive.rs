//! Finds oscillations that were built up or held, and then from a corner left to decay.
//!
//! Free motion has one rate of decay at each amplitude. A slow departure from an unstable cycle, or
//! a beat, also has a level top, but it rounds off into the decay.

use super::signal::{Column, Signal, largest, noise_of, peak_to_peak};
use super::swings::{extreme, turning_points};
use roa_math::median;
use std::ops::Range;

/// A swing is at least this many deviations of the noise,
const NOISE_SWING: f64 = 8.0;
/// and this share of the widest, which keeps correlated noise out.
const LEAST_SWING: f64 = 0.03;
/// A drive reaches this share of the widest swing. Smaller ones are too like the wobble of a dying run.
const LEAST_DRIVE: f64 = 0.2;
/// It lasts this many half swings. Staying so long on a steeply unstable cycle takes an all but exact start.
const FEWEST: usize = 8;
/// Swings that grow by this factor are a new excitation, and no scatter.
const REVIVAL: f64 = 1.33;
/// A push makes this share of that growth within one half swing.
const SUDDEN: f64 = 0.4;
/// The decay is timed between these shares of the corner's amplitude: below any rounding, and still near.
const DECAY: [f64; 2] = [0.88, 0.68];
/// Held swings differ by this share, beyond their scatter, through sampling and an unsteady drive.
const STEADY: f64 = 0.025;
/// Their scatter counts this many times.
const DEVIATIONS: f64 = 2.0;
/// Swings that scatter by more than this share show no corner.
const MOST_SCATTER: f64 = 0.012;
/// A hold is so long that the decay would have taken this share of the amplitude: many times `STEADY`.
const LEAST_HOLD: f64 = 0.25;
/// A corner is rounded by at most this share of the amplitude,
const ROUNDING: f64 = 0.005;
/// and this share of one half swing's loss, since it falls between turning points.
const BETWEEN: f64 = 0.26;
/// A drive builds up by at most this share of its final amplitude in a half swing.
const GRADUAL: f64 = 0.25;
/// The half swings around a corner last the same within this factor, as noise and mixed modes do not.
const REGULAR: f64 = 1.6;
/// At the corner, every state has kept this share of what the leading one has. Otherwise it fed that one.
const KEPT: f64 = 0.8;

/// The samples of each drive.
pub(super) fn stretches(signal: &Signal) -> Vec<Range<usize>> {
    let clarity = |column: &Column| column.range / column.noise.max(f64::EPSILON);
    let Some(leader) = signal.columns.iter().max_by(|a, b| clarity(a).total_cmp(&clarity(b)))
    else {
        return Vec::new();
    };
    let swings = Swings::new(signal, leader);
    let (mut drives, mut revives) = (Vec::new(), false);
    for episode in swings.episodes().into_iter().rev() {
        // Swings that come back by themselves only lent their energy to another mode.
        let drive = swings.drive(episode.clone()).filter(|_| !revives);
        revives = drive.is_none() && swings.swells(episode);
        drives.extend(drive);
    }
    drives
}

/// The half swings of the clearest state. Number j runs from turning point j to the next.
struct Swings<'a> {
    signal: &'a Signal<'a>,
    turns: Vec<usize>,
    sizes: Vec<f64>,
    widest: f64,
    noise: f64,
}

impl<'a> Swings<'a> {
    fn new(signal: &'a Signal<'a>, Column { values, noise, range, .. }: &Column) -> Self {
        let (widest, noise) = (*range, *noise);
        let turns = turning_points(values, (NOISE_SWING * noise).max(LEAST_SWING * widest));
        let size = |pair: &[usize]| (extreme(values, pair[1]) - extreme(values, pair[0])).abs();
        Self { signal, sizes: turns.windows(2).map(size).collect(), turns, widest, noise }
    }

    /// The half swings from each trough of the amplitude to the next.
    fn episodes(&self) -> Vec<Range<usize>> {
        let logarithms: Vec<f64> = self.sizes.iter().map(|size| size.ln()).collect();
        let turns = turning_points(&logarithms, REVIVAL.ln());
        let troughs = turns.into_iter().filter(|&at| self.sizes[at] < self.sizes[at - 1]);
        let bounds: Vec<usize> = [0].into_iter().chain(troughs).chain([self.sizes.len()]).collect();
        bounds.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

    /// Whether an episode grows to some size more slowly than a push makes it.
    fn swells(&self, episode: Range<usize>) -> bool {
        let (sizes, top) = (&self.sizes[episode.clone()], largest(&self.sizes[episode]));
        let grows = |pair: &[f64]| pair[1] - pair[0] < SUDDEN * (top - sizes[0]);
        top > LEAST_DRIVE * self.widest && sizes.windows(2).all(grows)
    }

    /// The samples of an episode's drive, if it has one.
    fn drive(&self, episode: Range<usize>) -> Option<Range<usize>> {
        let envelope = Envelope::new(&self.sizes[episode.clone()], self.noise);
        let sizes = envelope.sizes;
        let is_candidate =
            |&at: &usize| sizes[at] == envelope.later[at] && sizes[at] > LEAST_DRIVE * self.widest;
        let (level, corner) = (FEWEST / 2..sizes.len())
            .filter(is_candidate)
            .find_map(|at| Some((sizes[at], envelope.corner(at)?)))?;
        // Swings that were wider than the held ones decayed freely, unless they were built up too.
        let was_built_up = REVIVAL * sizes[0] < envelope.later[0];
        let wider = sizes[..corner].iter().rposition(|&size| size > envelope.ceiling(level));
        let first = episode.start + wider.filter(|_| !was_built_up).unwrap_or(0);
        let corner = episode.start + corner;
        if !(self.is_regular(corner) && self.moves_as_one(first..corner + 1)) {
            return None;
        }
        // A drive can take energy out before it puts any in.
        let start = first.checked_sub(2).map_or(0, |before| self.turns[before]);
        Some(start..self.turns[corner + 1])
    }

    fn is_regular(&self, corner: usize) -> bool {
        let turns = &self.turns[corner - FEWEST / 2..self.turns.len().min(corner + FEWEST / 2)];
        let time = |turn: usize| self.signal.times[turn];
        let periods: Vec<f64> = turns.windows(3).map(|t| time(t[2]) - time(t[0])).collect();
        periods.iter().all(|period| REGULAR * period > largest(&periods))
    }

    /// Whether no state has lost much more of its swing than the leader has, over these half swings.
    fn moves_as_one(&self, driven: Range<usize>) -> bool {
        let kept = self.sizes[driven.end - 1] / largest(&self.sizes[driven.clone()]);
        self.signal.columns.iter().all(|Column { values, noise, .. }| {
            let since =
                |turn: usize| peak_to_peak(&values[self.turns[turn]..=self.turns[driven.end]]);
            since(driven.end - 3) + NOISE_SWING * noise >= KEPT * kept * since(driven.start)
        })
    }
}

/// The sizes of one episode's half swings.
struct Envelope<'a> {
    sizes: &'a [f64],
    /// The largest size from each on.
    later: Vec<f64>,
    scatter: f64,
}

impl<'a> Envelope<'a> {
    fn new(sizes: &'a [f64], noise: f64) -> Self {
        let mut later = sizes.to_vec();
        (1..later.len()).rev().for_each(|at| later[at - 1] = later[at - 1].max(later[at]));
        Self { sizes, later, scatter: noise_of(sizes).max(noise) }
    }

    /// The largest size that counts as held at `level`.
    fn ceiling(&self, level: f64) -> f64 {
        (1.0 + STEADY) * level + DEVIATIONS * self.scatter
    }

    /// When the swings fall below `size` for good, counted in half swings.
    fn time_of(&self, size: f64) -> Option<f64> {
        let at = self.later.partition_point(|&later| later > size);
        let (above, below) = (self.later[at.checked_sub(1)?], self.later.get(at)?);
        Some(at as f64 - (size - below) / (above - below))
    }

    /// The last half swing of a drive that ends at the size of number `top`, if one does.
    fn corner(&self, top: usize) -> Option<usize> {
        let level = self.sizes[top];
        let [near, far] = [self.time_of(DECAY[0] * level)?, self.time_of(DECAY[1] * level)?];
        let loss = (DECAY[0] - DECAY[1]) * level / (far - near);
        // Where the decay, continued backwards in a straight line, meets the level.
        let meets = near - (1.0 - DECAY[0]) * level / loss;
        let rounding = ROUNDING * level + BETWEEN * loss + self.scatter;
        let corner = (meets.round().max(0.0) as usize).max(top);
        let is_sharp = self.time_of(level - rounding)? >= meets;
        if !(is_sharp && corner >= FEWEST && self.scatter < MOST_SCATTER * level) {
            return None;
        }
        let before = &self.sizes[..=corner];
        let is_steady = |size: &&f64| (**size - level).abs() <= self.ceiling(level) - level;
        let held = before.iter().rev().skip(1).take_while(is_steady).count() + 1;
        // A level below the top would cut its rounding off.
        let usual = median(before[before.len() - held..].iter().copied())?;
        let is_held = held >= FEWEST
            && held as f64 * loss > LEAST_HOLD * level
            && usual <= (1.0 + ROUNDING) * level;
        let is_free = |at: usize| self.later[at] - self.sizes[at] <= self.ceiling(level) - level;
        ((is_held || self.is_built_up(before, level)) && (corner..far as usize).all(is_free))
            .then_some(corner)
    }

    /// Whether the swings grew to `level` over many half swings, as a push does not make them.
    fn is_built_up(&self, sizes: &[f64], level: f64) -> bool {
        let Some(low) = sizes.iter().rposition(|&size| REVIVAL.powi(2) * size < level) else {
            return false;
        };
        let slack = self.ceiling(level) - level;
        let rise = &sizes[low.min(sizes.len() - FEWEST)..sizes.len() - 1];
        let grows = |pair: &[f64]| (-slack..=GRADUAL * level).contains(&(pair[1] - pair[0]));
        rise.windows(2).all(grows) && largest(rise) <= level
    }
}
