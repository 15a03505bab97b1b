//! Catches a simulator that prints the requested start, and then goes on from a state of its own.
//!
//! A fast state forgets its start within one row too, but it is then a function of the slow states.
//! So a state is blamed only if it begins every run at one value, and is later far from that value
//! although the others are where a run began. If no state keeps any trace of its start, the runs
//! cannot tell a fault from a system that is too fast for `dt`, and they teach nothing either way.

use super::{ENOUGH, StartFault, VARIED};
use crate::Space;
use roa_math::median;
use roa_sim::{AtFace, Experiment, Field, Trajectory, integrate};
use std::collections::VecDeque;

/// The latest runs that are judged, and the samples kept of each: ample, and cheap for long jobs.
const RUNS: usize = 64;
const SAMPLES: usize = 256;
/// A state has forgotten its requests if it begins with less than this share of their spread.
const FORGOTTEN: f64 = 0.2;
/// It keeps no trace of them if the noise could hide no more than this share.
const TRACE: f64 = 0.05;
/// The standard errors that chance exceeds about once in a hundred thousand.
const DOUBT: f64 = 4.5;
/// Noise of this share of a spread blurs it. A smaller move than that is also not worth blame.
const BLURRED: f64 = 0.25;
/// A sample is where a run began if it is within this share of the spread of the beginnings.
const NEAR: f64 = 0.15;
/// A function of the other states would stay within a few spreads of its beginnings there.
const DEPARTURE: f64 = 8.0;
/// What is left of a decay that counts as forgotten is at most 2.1 times its next step.
const STEPS: f64 = 2.5;

/// One run, with the states that it lacks at their requests.
struct Sequel {
    request: Experiment,
    /// The time from the first row to the second.
    step: f64,
    second: Vec<f64>,
    third: Vec<f64>,
    /// The start that the second and third rows point back to.
    beginning: Vec<f64>,
    /// Later samples, each the median of three so that no outlier counts.
    later: Vec<f64>,
    noise: Vec<f64>,
}

/// Gathers how one simulator's runs went on from their first rows.
#[derive(Default)]
pub(super) struct Sequels {
    runs: VecDeque<Sequel>,
    /// The states that some run lacks.
    absent: Vec<usize>,
}

impl Sequels {
    /// `run` has a column for each state that is `measured`, and `noise` a deviation for each state.
    pub fn add(
        &mut self,
        space: &Space,
        request: &Experiment,
        (run, measured): (&Trajectory, &[usize]),
        noise: Vec<f64>,
    ) {
        let &[start, first, next, ..] = run.times() else { return };
        let row = |sample: usize, near: &[f64]| {
            let mut row = request.start.clone();
            measured.iter().zip(run.state(sample)).for_each(|(&state, &x)| row[state] = x);
            space.wrap_near(near, &mut row);
            row
        };
        let second = row(1, self.runs.back().map_or(&request.start, |last| &last.second));
        let third = row(2, &second);
        let back = (first - start) / (next - first);
        let beginning = second.iter().zip(&third).map(|(a, b)| a - back * (b - a)).collect();
        let mut later = Vec::new();
        for sample in (2..run.count() - 1).step_by(run.count().div_ceil(SAMPLES)) {
            let rows = [sample - 1, sample, sample + 1].map(|sample| row(sample, &second));
            later.extend((0..second.len()).filter_map(|i| median(rows.iter().map(|row| row[i]))));
        }
        self.absent = (0..second.len()).filter(|state| !measured.contains(state)).collect();
        if self.runs.len() == RUNS {
            self.runs.pop_front();
        }
        let (request, step) = (request.clone(), first - start);
        self.runs.push_back(Sequel { request, step, second, third, beginning, later, noise });
    }

    /// What is wrong, if the runs so far leave no doubt.
    pub fn fault(&self, space: &Space, equations: Option<&dyn Field>) -> Option<StartFault> {
        if self.runs.len() < ENOUGH {
            return None;
        }
        let columns = space.domain().scales().into_iter().enumerate();
        let columns: Vec<StateSpreads> = columns.map(|(i, scale)| self.column(i, scale)).collect();
        let measured = || columns.iter().filter(|column| !self.absent.contains(&column.state));
        let cause = if let Some(StateSpreads { state, beginning, .. }) = self.dropped(&columns) {
            StartFault::Dropped { name: space.names()[*state].to_owned(), value: beginning.mean }
        } else if measured().all(|column| self.keeps_no_trace(column)) {
            StartFault::Alike
        } else {
            return None;
        };
        equations.is_none_or(|field| !self.follow(space, field)).then_some(cause)
    }

    fn column(&self, state: usize, scale: f64) -> StateSpreads {
        let of = |part: fn(&Sequel) -> &[f64]| self.runs.iter().map(move |run| part(run)[state]);
        let requested = Spread::of(of(|run| &run.request.start));
        let noise = median(of(|run| &run.noise)).unwrap_or(0.0);
        StateSpreads {
            state,
            is_varied: requested.deviation > (VARIED * scale).max(noise / BLURRED),
            requested,
            second: Spread::of(of(|run| &run.second)),
            beginning: Spread::of(of(|run| &run.beginning)),
            noise,
        }
    }

    /// A state that has forgotten its requests, and that the other states do not determine.
    fn dropped<'a>(&self, columns: &'a [StateSpreads]) -> Option<&'a StateSpreads> {
        let measured = columns.iter().filter(|column| !self.absent.contains(&column.state));
        let (forgotten, kept): (Vec<_>, Vec<_>) = measured.partition(|column| {
            column.is_varied && column.scatter() < FORGOTTEN * column.requested.deviation
        });
        // A fast state may follow one that is unseen, blurred, or not yet moved in every direction.
        let is_sharp = |column: &&StateSpreads| column.noise < BLURRED * column.beginning.deviation;
        let can_tell = self.absent.is_empty()
            && kept.iter().all(is_sharp)
            && self.runs.len() >= kept.len() + ENOUGH;
        if !(kept.is_empty() || can_tell) {
            return None;
        }
        let is_where_one_began = |sample: &[f64]| {
            self.runs.iter().any(|run| {
                kept.iter().all(|&&StateSpreads { state, ref beginning, .. }| {
                    (sample[state] - run.beginning[state]).abs() < NEAR * beginning.deviation
                })
            })
        };
        forgotten.into_iter().find(|column| {
            let &&StateSpreads { state, ref requested, ref beginning, noise, .. } = column;
            let least =
                (DEPARTURE * column.scatter().max(noise)).max(BLURRED * requested.deviation);
            let departs = |run: &&Sequel| {
                let least = least.max(STEPS * (run.third[state] - run.second[state]).abs());
                run.later.chunks(columns.len()).any(|sample| {
                    (sample[state] - beginning.mean).abs() > least && is_where_one_began(sample)
                })
            };
            2 * self.runs.iter().filter(departs).count() > self.runs.len()
        })
    }

    /// Whether the second rows differ by noise alone, which is too small to hide the requests.
    fn keeps_no_trace(&self, column: &StateSpreads) -> bool {
        let StateSpreads { state, is_varied, requested, second, noise, .. } = column;
        let count = self.runs.len() as f64;
        let products = self.runs.iter().map(|run| {
            (run.request.start[*state] - requested.mean) * (run.second[*state] - second.mean)
        });
        let slope = products.sum::<f64>() / (count * requested.deviation.powi(2));
        let doubt = DOUBT * noise / (count.sqrt() * requested.deviation);
        // Rounding alone spreads equal numbers about their mean.
        let alike = second.deviation <= 2.0 * noise + f64::EPSILON * count * second.mean.abs();
        *is_varied && alike && slope.abs() <= doubt + f64::EPSILON && doubt < TRACE
    }

    /// Whether the known equations make most of each jump to the second row too.
    fn follow(&self, space: &Space, field: &dyn Field) -> bool {
        let follows = |Sequel { request, step, second, .. }: &Sequel| {
            let distance = |state: &[f64]| {
                let mut state = state.to_vec();
                space.wrap_near(second, &mut state);
                let parts = state.iter().zip(second).zip(space.domain().scales()).enumerate();
                let parts = parts.filter(|(state, _)| !self.absent.contains(state));
                parts.map(|(_, ((a, b), scale))| ((a - b) / scale).abs()).sum::<f64>()
            };
            let run = integrate(field, space.domain(), &request.start, &[0.0, *step], AtFace::Stop);
            run.is_ok_and(|run| distance(run.trajectory.end()) < 0.5 * distance(&request.start))
        };
        2 * self.runs.iter().filter(|run| follows(run)).count() > self.runs.len()
    }
}

/// One state, across the runs.
struct StateSpreads {
    state: usize,
    /// Whether its requests differ enough to test it.
    is_varied: bool,
    requested: Spread,
    second: Spread,
    beginning: Spread,
    noise: f64,
}

impl StateSpreads {
    /// The deviation of its beginnings, less what noise gives them: 2a - b has five times its variance.
    fn scatter(&self) -> f64 {
        (self.beginning.deviation.powi(2) - 5.0 * self.noise.powi(2)).max(0.0).sqrt()
    }
}

struct Spread {
    mean: f64,
    deviation: f64,
}

impl Spread {
    fn of(values: impl ExactSizeIterator<Item = f64> + Clone) -> Self {
        let count = values.len() as f64;
        let mean = values.clone().sum::<f64>() / count;
        Self { mean, deviation: (values.map(|x| (x - mean).powi(2)).sum::<f64>() / count).sqrt() }
    }
}
